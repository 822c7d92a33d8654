apiVersion: v1
kind: Service
metadata:
  name: spotcore
spec:
  clusterIP: None # clients see every replica, and spread their calls
  ports:
    - {name: grpc, port: 50051}
