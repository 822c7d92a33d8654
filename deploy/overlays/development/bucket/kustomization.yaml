nameSuffix: -bucket
resources: [../../../base/job]
patches:
  - target: {kind: Job}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/command, value: [spotcore, store, create]}
      - {op: replace, path: /spec/ttlSecondsAfterFinished, value: 60}
