# Set the image and the broker. The Redis URL and any password go in the Secret `groundstream`, as GROUNDSTREAM_* variables.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: groundstream-worker
spec:
  selector:
    matchLabels: {app: groundstream-worker}
  template:
    metadata:
      labels: {app: groundstream-worker}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
    spec:
      terminationGracePeriodSeconds: 120
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001}
      containers:
        - name: worker
          image: groundstream:0.1.0
          env:
            - {name: GROUNDSTREAM_BOOTSTRAP_SERVERS, value: "kafka:9092"}
            - {name: GROUNDSTREAM_HTTP_HOST, value: "0.0.0.0"}
            - {name: GROUNDSTREAM_HTTP_PORT, value: "8080"}
            - {name: GROUNDSTREAM_LOG_FORMAT, value: json}
            # Both follow the CPU request. With no CPU limit, each would default to all of the node's cores.
            - {name: GROUNDSTREAM_JOBS, value: "1"}
            - {name: OMP_NUM_THREADS, value: "1"}
          envFrom:
            - secretRef: {name: groundstream, optional: true}
          ports:
            - {name: http, containerPort: 8080}
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 3Gi}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            failureThreshold: 30
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 10
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 10
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: models, mountPath: /models}
      volumes:
        # Each pod downloads the models. A shared claim here saves that.
        - name: models
          emptyDir: {}
