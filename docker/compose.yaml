# deploy/make-secrets && docker compose -f docker/compose.yaml up --build
name: spotcore

x-hardened: &hardened
  user: "10001:10001"
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  volumes: [/tmp]
  restart: unless-stopped

x-spotcore: &spotcore
  <<: *hardened
  build: {context: .., dockerfile: docker/Dockerfile, target: services}
  env_file: ../deploy/base/common/settings.env
  secrets: [tls.crt, tls.key, ca.crt, token, access-key, secret-key]

x-service: &service
  <<: *spotcore
  stop_grace_period: 120s
  depends_on:
    bucket: {condition: service_completed_successfully}

services:
  spotcore-synth:
    <<: *service
    command: [serve, synth]
    ports: ["127.0.0.1:50061:50051"]
  spotcore-spot-model:
    <<: *service
    command: [serve, spot-model]
    environment: {SPOTCORE_AE_INFERENCE: "spotcore-ae-inference:50051"}
    ports: ["127.0.0.1:50062:50051"]
  spotcore-ae-inference:
    <<: *service
    build: {context: .., dockerfile: docker/Dockerfile, target: tfserving}
    command: [serve, ae-inference]
    environment: {SPOTCORE_TF_SERVING: "spotcore-tf-serving:8500"}
    networks: [default, inference]
    ports: ["127.0.0.1:50063:50051"]
  spotcore-array-segmentation:
    <<: *service
    command: [serve, array-segmentation]
    ports: ["127.0.0.1:50064:50051"]
  spotcore-matcher:
    <<: *service
    command: [serve, matcher]
    ports: ["127.0.0.1:50065:50051"]
  spotcore-classifier:
    <<: *service
    command: [serve, classifier]
    ports: ["127.0.0.1:50066:50051"]

  model:
    build: {context: .., dockerfile: docker/Dockerfile, target: model}
    command: [cp, -RT, /opt/spotcore/model, /tmp/1]
    volumes: ["model:/tmp"] # a new volume takes the rights of the folder it is mounted on
    network_mode: none
  spotcore-tf-serving:
    <<: *hardened
    image: tensorflow/serving:2.20.0
    entrypoint:
      - tensorflow_model_server
      - --port=8500
      - --rest_api_port=8501
      - --model_name=autoencoder
      - --model_base_path=/models/autoencoder
      - --enable_batching=true
      - --batching_parameters_file=/config/batching.config
      - --monitoring_config_file=/config/monitoring.config
    volumes:
      - /tmp
      - model:/models/autoencoder:ro
      - ../deploy/base/tf-serving:/config:ro
    networks: [inference]
    depends_on:
      model: {condition: service_completed_successfully}

  spotcore-store:
    image: chrislusf/seaweedfs:4.18
    command: >
      server -dir=/data -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.volumeSizeLimitMB=1024 -volume.max=0
      -s3 -s3.ip.bind=0.0.0.0 -s3.port=8333 -s3.port.iceberg=0 -s3.config=/run/secrets/s3.json
    volumes: ["store:/data"]
    secrets: [s3.json]
    ports: ["127.0.0.1:8333:8333"]
    restart: unless-stopped
  bucket:
    <<: *spotcore
    command: [store, create]
    restart: on-failure
    depends_on: [spotcore-store]

  prometheus:
    image: prom/prometheus:v3.5.0
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../deploy/monitoring:/etc/deploy/monitoring:ro
    networks: [default, inference]
    ports: ["127.0.0.1:9090:9090"]
    restart: unless-stopped

networks:
  inference: {internal: true}

volumes:
  model:
  store:

secrets:
  tls.crt: {file: ../deploy/secrets/tls.crt}
  tls.key: {file: ../deploy/secrets/tls.key}
  ca.crt: {file: ../deploy/secrets/ca.crt}
  token: {file: ../deploy/secrets/token}
  access-key: {file: ../deploy/secrets/access-key}
  secret-key: {file: ../deploy/secrets/secret-key}
  s3.json: {file: ../deploy/secrets/s3.json}
