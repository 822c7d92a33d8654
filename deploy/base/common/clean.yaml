apiVersion: batch/v1
kind: CronJob
metadata:
  name: spotcore-clean
spec:
  schedule: 17 3 * * *
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      template:
        metadata:
          labels: {spotcore/role: job}
        spec:
          restartPolicy: OnFailure
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 10001
            fsGroup: 10001
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: clean
              image: spotcore
              command: [spotcore, store, clean, --older-than, "7"]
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
            - {name: scratch, emptyDir: {}}
            - name: secrets
              secret: {secretName: spotcore-store, defaultMode: 0440}
