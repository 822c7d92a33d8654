resources: [../service]
nameSuffix: -array-segmentation
labels:
  - pairs: {app.kubernetes.io/name: array-segmentation}
    includeSelectors: true
patches:
  - target: {kind: Deployment}
    patch: |
      - {op: replace, path: /spec/template/spec/containers/0/resources/requests/memory, value: 2Gi}
      - {op: replace, path: /spec/template/spec/containers/0/resources/limits/memory, value: 8Gi}
