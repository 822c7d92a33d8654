# Production, with TensorFlow Serving on GPUs.
resources: [../production]
images:
  - {name: tensorflow/serving, newTag: 2.20.0-gpu}
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: spotcore-tf-serving, namespace: spotcore}
      spec:
        template:
          spec:
            tolerations:
              - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
            containers:
              - name: tf-serving
                env:
                  - {name: CUDA_CACHE_PATH, value: /tmp/cuda}
                resources:
                  requests: {memory: 4Gi}
                  limits: {memory: 8Gi, nvidia.com/gpu: 1}
  - target: {kind: HorizontalPodAutoscaler, name: spotcore-tf-serving}
    patch: |
      - {op: replace, path: /spec/minReplicas, value: 1}
      - {op: replace, path: /spec/maxReplicas, value: 2}
