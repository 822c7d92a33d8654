namespace: spotcore
resources:
  - ../../base
components:
  - ../../outside-store
  - ../../images
patches:
  - target: {kind: HorizontalPodAutoscaler}
    patch: |
      - {op: replace, path: /spec/minReplicas, value: 2}
