resources: [../service]
nameSuffix: -spot-model
labels:
  - pairs: {app.kubernetes.io/name: spot-model}
    includeSelectors: true
patches:
  - target: {kind: Deployment}
    patch: |
      - {op: replace, path: /spec/template/spec/containers/0/resources/requests/memory, value: 1Gi}
      - {op: replace, path: /spec/template/spec/containers/0/resources/limits/memory, value: 4Gi}
      - {op: add, path: /spec/template/metadata/labels/spotcore~1client, value: "true"}
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value: {name: SPOTCORE_AE_INFERENCE, value: "spotcore-ae-inference:50051"}
