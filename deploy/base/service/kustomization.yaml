# One service. Each of the six gives it a name, and says only what differs.
resources:
  - deployment.yaml
  - service.yaml
  - ../scaling
