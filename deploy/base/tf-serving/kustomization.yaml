resources:
  - deployment.yaml
  - network.yaml
  - ../scaling
nameSuffix: -tf-serving
labels:
  - pairs: {app.kubernetes.io/name: tf-serving}
    includeSelectors: true
configMapGenerator:
  - name: spotcore-config
    files: [batching.config, monitoring.config]
