rule_files: [../deploy/monitoring/alerts.yaml]
scrape_configs:
  - job_name: spotcore
    scrape_interval: 15s
    static_configs:
      - targets:
          - spotcore-synth:9464
          - spotcore-spot-model:9464
          - spotcore-ae-inference:9464
          - spotcore-array-segmentation:9464
          - spotcore-matcher:9464
          - spotcore-classifier:9464
          - spotcore-tf-serving:8501
    relabel_configs:
      - {source_labels: [__address__], regex: "spotcore-(.*):.*", target_label: service}
