# docs/kubernetes.md says what to do about each.
groups:
  - name: spotcore
    rules:
      - alert: SpotcoreDown
        expr: max by (service) (up{job="spotcore"}) == 0 or absent(up{job="spotcore"})
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "No replica of {{ or $labels.service \"any service\" }} answers"}
      - alert: SpotcoreNotReady
        expr: max by (service) (spotcore_ready) == 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "No replica of {{ $labels.service }} is ready"}
      - alert: SpotcoreInternalErrors
        expr: sum by (service) (increase(spotcore_calls_total{code="INTERNAL"}[15m])) > 0
        labels: {severity: warning}
        annotations: {summary: "Calls fail inside {{ $labels.service }}"}
      - alert: SpotcoreDependencyDown
        expr: sum by (service) (rate(spotcore_calls_total{code="UNAVAILABLE"}[5m])) > 0
        for: 10m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.service }} cannot reach the store or inference"}
      - alert: SpotcoreOverloaded
        expr: >
          sum by (service) (rate(spotcore_calls_total{code="BUSY"}[5m]))
          / sum by (service) (rate(spotcore_calls_total[5m])) > 0.5
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.service }} refuses most calls"}
