# Two replicas that share a PostgreSQL database. They need the ConfigMap and the Secret of docs/deploy.md.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: commitcast
spec:
  replicas: 2
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: commitcast
  template:
    metadata:
      labels:
        app.kubernetes.io/name: commitcast
    spec:
      automountServiceAccountToken: false
      # Otherwise the Service's name would fill the environment with COMMITCAST_* variables.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: commitcast
      containers:
        - name: commitcast
          image: commitcast:0.2.0  # where you pushed your build of deploy/Dockerfile
          args: [serve]
          envFrom:
            - secretRef:
                name: commitcast
          env:
            - name: COMMITCAST_CONFIG
              value: /data/commitcast.toml
            - name: COMMITCAST_LISTEN
              value: 0.0.0.0:3000
            # Required by name: with a SQLite file each, the replicas would both post everything.
            - name: COMMITCAST_DATABASE
              valueFrom:
                secretKeyRef:
                  name: commitcast
                  key: COMMITCAST_DATABASE
          ports:
            - name: http
              containerPort: 3000
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            failureThreshold: 120  # a migration may take minutes
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            # Mirrors, which a new pod fetches again.
            - {name: data, mountPath: /data}
            - {name: config, mountPath: /data/commitcast.toml, subPath: commitcast.toml, readOnly: true}
            # Git's output.
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: data
          emptyDir: {}
        - name: tmp
          emptyDir: {}
        - name: config
          configMap:
            name: commitcast
---
apiVersion: v1
kind: Service
metadata:
  name: commitcast
spec:
  selector:
    app.kubernetes.io/name: commitcast
  ports:
    - name: http
      port: 80
      targetPort: http
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: commitcast
spec:
  minAvailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: commitcast
