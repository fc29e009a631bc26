# docker compose -f docker/compose.yaml up --scale worker=2
# Kafka is then at localhost:9092 for `groundstream produce` and `groundstream tail`.
# With GROUNDSTREAM_HTTP_TOKEN set, the monitor's page is at http://localhost:8081.
name: groundstream

x-groundstream: &groundstream
  build:
    context: ..
    dockerfile: docker/Dockerfile
  restart: unless-stopped
  healthcheck:
    test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8080/healthz')"]
    interval: 30s

services:
  kafka:
    image: apache/kafka:4.1.0
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: INSIDE://:19092,OUTSIDE://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,OUTSIDE://localhost:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 15s
      timeout: 15s
      retries: 10

  redis:
    image: redis:7.4
    command: [redis-server, --save, "", --maxmemory, 256mb, --maxmemory-policy, volatile-lru]

  worker:
    <<: *groundstream
    stop_grace_period: 2m
    depends_on:
      kafka: {condition: service_healthy}
      redis: {condition: service_started}
    environment:
      GROUNDSTREAM_BOOTSTRAP_SERVERS: kafka:19092
      GROUNDSTREAM_REDIS_URL: redis://redis:6379/0
      GROUNDSTREAM_CREATE_TOPICS: "true"
      GROUNDSTREAM_HTTP_PORT: 8080
      GROUNDSTREAM_PROFILE: ${GROUNDSTREAM_PROFILE:-default}
      GROUNDSTREAM_JOBS: ${WORKER_THREADS:-1}
      OMP_NUM_THREADS: ${WORKER_THREADS:-1}
    volumes: ["models:/models"]

  monitor:
    <<: *groundstream
    command: [monitor]
    depends_on:
      kafka: {condition: service_healthy}
    ports: ["127.0.0.1:8081:8080"]
    environment:
      GROUNDSTREAM_BOOTSTRAP_SERVERS: kafka:19092
      GROUNDSTREAM_CREATE_TOPICS: "true"
      GROUNDSTREAM_MONITOR_HTTP_PORT: 8080
      # The page shows what agents said, so it leaves the container only with a token.
      GROUNDSTREAM_HTTP_HOST: ${GROUNDSTREAM_HTTP_TOKEN:+0.0.0.0}
      GROUNDSTREAM_HTTP_TOKEN: ${GROUNDSTREAM_HTTP_TOKEN:-}
      GROUNDSTREAM_WEBHOOK_URL: ${GROUNDSTREAM_WEBHOOK_URL:-}
      GROUNDSTREAM_ALERTMANAGER_URL: ${GROUNDSTREAM_ALERTMANAGER_URL:-}

volumes:
  kafka:
  models:
