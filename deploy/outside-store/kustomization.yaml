# An S3 store outside the namespace. Fill in store.env, and narrow policy.yaml to its addresses.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [policy.yaml]
configMapGenerator:
  - name: spotcore-settings
    behavior: merge
    envs: [store.env]
