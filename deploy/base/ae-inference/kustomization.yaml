resources: [../service]
nameSuffix: -ae-inference
labels:
  - pairs: {app.kubernetes.io/name: ae-inference}
    includeSelectors: true
patches:
  - target: {kind: Deployment}
    patch: |
      - {op: replace, path: /spec/template/spec/containers/0/resources/requests/memory, value: 1Gi}
      - {op: replace, path: /spec/template/spec/containers/0/resources/limits/memory, value: 2Gi}
      - {op: replace, path: /spec/template/spec/containers/0/image, value: spotcore-tfserving}
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value: {name: SPOTCORE_TF_SERVING, value: "spotcore-tf-serving:8500"}
