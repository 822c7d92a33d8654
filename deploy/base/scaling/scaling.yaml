apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: spotcore
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: spotcore}
  minReplicas: 1
  maxReplicas: 8
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: spotcore
spec:
  maxUnavailable: 1
  selector: {matchLabels: {}}
