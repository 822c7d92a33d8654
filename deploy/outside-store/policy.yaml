apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-store
spec:
  podSelector:
    matchExpressions: [{key: spotcore/role, operator: Exists}]
  policyTypes: [Egress]
  egress:
    - to:
        - ipBlock: {cidr: 0.0.0.0/0, except: [169.254.0.0/16]}
      ports: [{port: 443}]
