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
  triggers:
    - type: kafka
      metadata:
        bootstrapServers: kafka:9092
        consumerGroup: groundstream
        topic: transcripts
        offsetResetPolicy: earliest
        # About what one worker scores in a minute or two.
        lagThreshold: "50"
