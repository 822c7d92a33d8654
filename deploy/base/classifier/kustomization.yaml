resources: [../service]
nameSuffix: -classifier
labels:
  - pairs: {app.kubernetes.io/name: classifier}
    includeSelectors: true
patches:
  - target: {kind: Deployment}
    patch: |
      - {op: replace, path: /spec/template/spec/containers/0/resources/requests/memory, value: 512Mi}
      - {op: replace, path: /spec/template/spec/containers/0/resources/limits/memory, value: 2Gi}
