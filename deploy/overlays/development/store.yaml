apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: spotcore-store
spec:
  serviceName: spotcore-store
  selector:
    matchLabels: {app.kubernetes.io/name: store}
  template:
    metadata:
      labels: {app.kubernetes.io/name: store}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: store
          image: chrislusf/seaweedfs:4.18
          command: # only S3, which checks keys, listens beyond the pod
            - weed
            - server
            - -dir=/data
            - -ip=127.0.0.1
            - -ip.bind=127.0.0.1
            - -master.volumeSizeLimitMB=1024
            - -volume.max=0
            - -s3
            - -s3.ip.bind=0.0.0.0
            - -s3.port=8333
            - -s3.port.iceberg=0
            - -s3.config=/run/secrets/s3.json
          ports:
            - {name: s3, containerPort: 8333}
          readinessProbe:
            tcpSocket: {port: 8333}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {cpu: "2", memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: scratch, mountPath: /tmp}
            - {name: secrets, mountPath: /run/secrets, readOnly: true}
      volumes:
        - {name: scratch, emptyDir: {}}
        - name: secrets
          secret: {secretName: spotcore-seaweedfs, defaultMode: 0440}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: spotcore-store
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: store}
  ports:
    - {name: s3, port: 8333}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: into-store
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: store}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchExpressions: [{key: spotcore/role, operator: Exists}]
      ports: [{port: 8333}]
---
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
        - podSelector:
            matchLabels: {app.kubernetes.io/name: store}
      ports: [{port: 8333}]
