# What every deployment needs, whichever services it has.
resources:
  - namespace.yaml
  - policies.yaml
  - clean.yaml
generatorOptions:
  disableNameSuffixHash: true # the study Job is applied apart, and names it too
configMapGenerator:
  - name: spotcore-settings
    envs: [settings.env]
