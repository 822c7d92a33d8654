# For a Prometheus in a namespace with the label spotcore/monitoring=true, that may list the pods of spotcore.
rule_files: [alerts.yaml]
scrape_configs:
  - job_name: spotcore
    scrape_interval: 15s
    kubernetes_sd_configs:
      - role: pod
        namespaces: {names: [spotcore]}
    relabel_configs:
      - {source_labels: [__meta_kubernetes_pod_container_port_name], regex: metrics, action: keep}
      - {source_labels: [__meta_kubernetes_pod_label_app_kubernetes_io_name], target_label: service}
      - {source_labels: [__meta_kubernetes_pod_name], target_label: instance}
