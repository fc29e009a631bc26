# Scales the workers on the group's lag. It needs KEDA.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: groundstream-worker
spec:
  scaleTargetRef:
    name: groundstream-worker
  minReplicaCount: 1
  # Workers beyond the input topic's partitions would be idle.
  maxReplicaCount: 12
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        # Workers that keep up leave no lag, so KEDA would drop to one at once. Take them away slowly.
        scaleDown:
          stabilizationWindowSeconds: 600
          policies: [{type: Pods, value: 1, periodSeconds: 300}]
  triggers:
    - type: kafka
      metadata:
        bootstrapServers: kafka:9092
        consumerGroup: groundstream
        topic: transcripts
        offsetResetPolicy: earliest
        # Replicas = the lag of all partitions together / this number, rounded up. So it is each worker's share of a
        # backlog: set it to what one worker scores in a minute. Keep it above --max-batch-records (256), since the
        # records that a worker holds count as lag.
        lagThreshold: "500"
