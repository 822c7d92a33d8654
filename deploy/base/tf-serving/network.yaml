apiVersion: v1
kind: Service
metadata:
  name: spotcore
spec:
  clusterIP: None
  ports:
    - {name: grpc, port: 8500}
---
# The gRPC port also takes new configurations, from anyone who reaches it.
# Other pods are named by expressions, as Kustomize writes this folder's label into every matchLabels.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: into
spec:
  podSelector: {matchLabels: {}}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchExpressions: [{key: app.kubernetes.io/name, operator: In, values: [ae-inference]}]
      ports: [{port: 8500}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: out-to
spec:
  podSelector:
    matchExpressions: [{key: app.kubernetes.io/name, operator: In, values: [ae-inference]}]
  policyTypes: [Egress]
  egress:
    - to:
        - podSelector: {matchLabels: {}}
      ports: [{port: 8500}]
