resources: [../service]
nameSuffix: -matcher
labels:
  - pairs: {app.kubernetes.io/name: matcher}
    includeSelectors: true
patches:
  - target: {kind: Deployment}
    patch: |
      - {op: replace, path: /spec/template/spec/containers/0/resources/requests/memory, value: 1Gi}
      - {op: replace, path: /spec/template/spec/containers/0/resources/limits/memory, value: 4Gi}
