rule_files: [alerts.yaml]
tests:
  - name: one healthy replica is enough, and a caller's own mistakes raise nothing
    interval: 1m
    input_series:
      - {series: 'up{job="spotcore", service="matcher", instance="a"}', values: 1x30}
      - {series: 'up{job="spotcore", service="matcher", instance="b"}', values: 0x30}
      - {series: 'spotcore_ready{service="matcher", instance="a"}', values: 1x30}
      - {series: 'spotcore_ready{service="matcher", instance="c"}', values: 0x30}
      - {series: 'spotcore_calls_total{service="matcher", code="INVALID_ARGUMENT"}', values: 0+50x30}
      - {series: 'spotcore_calls_total{service="matcher", code="BUSY"}', values: 0+10x30}
      - {series: 'spotcore_calls_total{service="matcher", code="INTERNAL"}', values: 3x30}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 30m, exp_samples: []}
  - name: nothing is scraped
    interval: 1m
    alert_rule_test:
      - alertname: SpotcoreDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, job: spotcore}
            exp_annotations: {summary: No replica of any service answers}
  - name: each fault raises its alert
    interval: 1m
    input_series:
      - {series: 'up{job="spotcore", service="synth"}', values: 0x30}
      - {series: 'spotcore_ready{service="ae-inference"}', values: 0x30}
      - {series: 'spotcore_calls_total{service="classifier", code="INTERNAL"}', values: 0x24 1x5}
      - {series: 'spotcore_calls_total{service="spot-model", code="UNAVAILABLE"}', values: 0+2x30}
      - {series: 'spotcore_calls_total{service="matcher", code="BUSY"}', values: 0+20x30}
      - {series: 'spotcore_calls_total{service="matcher", code="OK"}', values: 0+10x30}
    alert_rule_test:
      - {alertname: SpotcoreDown, eval_time: 4m, exp_alerts: []}
      - alertname: SpotcoreDown
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, service: synth}
            exp_annotations: {summary: No replica of synth answers}
      - alertname: SpotcoreNotReady
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, service: ae-inference}
            exp_annotations: {summary: No replica of ae-inference is ready}
      - alertname: SpotcoreInternalErrors
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, service: classifier}
            exp_annotations: {summary: Calls fail inside classifier}
      - alertname: SpotcoreDependencyDown
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, service: spot-model}
            exp_annotations: {summary: spot-model cannot reach the store or inference}
      - alertname: SpotcoreOverloaded
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, service: matcher}
            exp_annotations: {summary: matcher refuses most calls}
