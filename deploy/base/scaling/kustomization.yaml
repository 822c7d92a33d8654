# Shared by the six services and TensorFlow Serving.
resources: [scaling.yaml]
