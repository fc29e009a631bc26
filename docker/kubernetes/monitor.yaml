# Set the image and the broker. The page's token, and any webhook or Alertmanager URL, go in a Secret:
#   kubectl create secret generic groundstream-monitor --from-literal=GROUNDSTREAM_HTTP_TOKEN="$(openssl rand -hex 24)"
#   kubectl port-forward service/groundstream-monitor 8081:8080
apiVersion: apps/v1
kind: Deployment
metadata:
  name: groundstream-monitor
spec:
  selector:
    matchLabels: {app: groundstream-monitor}
  template:
    metadata:
      labels: {app: groundstream-monitor}
    spec:
      automountServiceAccountToken: false
      # The Service would otherwise add variables that start with GROUNDSTREAM_MONITOR_.
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, runAsUser: 10001}
      containers:
        - name: monitor
          image: groundstream:0.1.0
          args: [monitor]
          env:
            - {name: GROUNDSTREAM_BOOTSTRAP_SERVERS, value: "kafka:9092"}
            - {name: GROUNDSTREAM_HTTP_HOST, value: "0.0.0.0"}
            - {name: GROUNDSTREAM_MONITOR_HTTP_PORT, value: "8080"}
            - {name: GROUNDSTREAM_LOG_FORMAT, value: json}
          envFrom:
            # The workers' Secret, for Kafka's password.
            - secretRef: {name: groundstream, optional: true}
            - secretRef: {name: groundstream-monitor}
          ports:
            - {name: http, containerPort: 8080}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 1Gi}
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
---
apiVersion: v1
kind: Service
metadata:
  name: groundstream-monitor
spec:
  selector: {app: groundstream-monitor}
  ports:
    - {name: http, port: 8080, targetPort: http}
