# Everything, with a store of its own, small enough for one machine.
namespace: spotcore
resources:
  - ../../base
  - store.yaml
  - bucket
components: [../../images]
patches:
  - target: {kind: Deployment}
    patch: |
      - {op: replace, path: /spec/template/spec/containers/0/resources/requests, value: {cpu: 200m, memory: 512Mi}}
  - target: {kind: HorizontalPodAutoscaler}
    patch: |
      - {op: replace, path: /spec/maxReplicas, value: 2}
