# Where the cluster finds the three images of docker/Dockerfile. Put your registry in front of each newName.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
images:
  - {name: spotcore, newName: spotcore, newTag: 0.2.0}
  - {name: spotcore-tfserving, newName: spotcore-tfserving, newTag: 0.2.0}
  - {name: spotcore-model, newName: spotcore-model, newTag: 0.2.0}
