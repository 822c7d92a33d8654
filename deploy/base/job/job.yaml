apiVersion: batch/v1
kind: Job
metadata:
  name: spotcore
spec:
  ttlSecondsAfterFinished: 86400
  template:
    metadata:
      labels: {spotcore/role: job, spotcore/client: "true"}
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: job
          image: spotcore
          envFrom:
            - configMapRef: {name: spotcore-settings}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {cpu: "1", memory: 1Gi}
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
              - secret: {name: spotcore-access}
              - secret: {name: spotcore-store}
