apiVersion: apps/v1
kind: Deployment
metadata:
  name: spotcore
spec:
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  template:
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 25
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: model
          image: spotcore-model
          command: [cp, -RT, /opt/spotcore/model, /models/autoencoder/$(MODEL_VERSION)]
          env:
            - {name: MODEL_VERSION, value: "1"}
          resources:
            requests: {cpu: 50m, memory: 32Mi}
            limits: {cpu: "1", memory: 128Mi}
          securityContext: &restricted
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: model, mountPath: /models/autoencoder}
      containers:
        - name: tf-serving
          image: tensorflow/serving:2.20.0
          command:
            - tensorflow_model_server
            - --port=8500
            - --rest_api_port=8501
            - --model_name=autoencoder
            - --model_base_path=/models/autoencoder
            - --enable_batching=true
            - --batching_parameters_file=/config/batching.config
            - --monitoring_config_file=/config/monitoring.config
            - --tensorflow_intra_op_parallelism=2
          ports:
            - {name: grpc, containerPort: 8500}
            - {name: metrics, containerPort: 8501}
          startupProbe: # the status page answers before a model is loaded; its metadata do not
            httpGet: {port: 8501, path: /v1/models/autoencoder/metadata}
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: {port: 8501, path: /v1/models/autoencoder/metadata}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            tcpSocket: {port: 8500}
            periodSeconds: 20
          lifecycle:
            preStop:
              sleep: {seconds: 20} # it has no drain of its own
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {cpu: "2", memory: 2Gi}
          securityContext: *restricted
          volumeMounts:
            - {name: model, mountPath: /models/autoencoder, readOnly: true}
            - {name: config, mountPath: /config, readOnly: true}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - {name: model, emptyDir: {}}
        - {name: scratch, emptyDir: {}}
        - name: config
          configMap: {name: spotcore-config}
