apiVersion: apps/v1
kind: Deployment
metadata:
  name: spotcore
spec:
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  template:
    metadata:
      labels: {spotcore/role: service}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # they would set variables that start with SPOTCORE_
      terminationGracePeriodSeconds: 120 # the drain's delay and the drain, with time to spare
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: service
          image: spotcore
          command: [spotcore, serve, $(SERVICE)]
          envFrom:
            - configMapRef: {name: spotcore-settings}
          env:
            - name: SERVICE
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['app.kubernetes.io/name']"}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: health, containerPort: 50052}
            - {name: metrics, containerPort: 9464}
          startupProbe:
            grpc: {port: 50052, service: liveness}
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe:
            grpc: {port: 50052}
            periodSeconds: 3
            timeoutSeconds: 3
          livenessProbe:
            grpc: {port: 50052, service: liveness}
            periodSeconds: 20
            timeoutSeconds: 10
          resources: # each service sets its own memory
            requests: {cpu: "1", memory: 512Mi}
            limits: {cpu: "2", memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: scratch, mountPath: /tmp}
            - {name: secrets, mountPath: /run/secrets, readOnly: true}
      volumes:
        - name: scratch
          emptyDir: {sizeLimit: 20Gi}
        - name: secrets
          projected:
            defaultMode: 0440
            sources:
              - secret: {name: spotcore-tls}
              - secret: {name: spotcore-access}
              - secret: {name: spotcore-store}
