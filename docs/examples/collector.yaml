# An OpenTelemetry Collector that sends traces to groundstream. Spans in which no model speaks are skipped there.
receivers:
  otlp:
    protocols:
      http:
        endpoint: ${env:OTLP_ENDPOINT:-127.0.0.1:4318}
exporters:
  kafka:
    brokers: ["${env:GROUNDSTREAM_BOOTSTRAP_SERVERS:-localhost:9092}"]
    traces:
      topic: ${env:GROUNDSTREAM_INPUT_TOPIC:-transcripts}
      encoding: otlp_proto
    producer:
      # The exporter drops an export past its default of 1 MB. This is the worker's own limit.
      max_message_bytes: 8388608
      required_acks: -1
service:
  telemetry:
    metrics:
      level: none
  pipelines:
    traces:
      receivers: [otlp]
      exporters: [kafka]
