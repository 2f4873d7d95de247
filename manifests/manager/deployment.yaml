# Generated from manifests/chart by `make update`.
---
apiVersion: v1
kind: Namespace
metadata:
  name: mooring-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: mooring-manager
  namespace: mooring-system
  labels:
    app.kubernetes.io/name: mooring-manager
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: mooring-manager
  template:
    metadata:
      labels:
        app.kubernetes.io/name: mooring-manager
    spec:
      serviceAccountName: mooring-manager
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      priorityClassName: "system-cluster-critical"
      nodeSelector:
        kubernetes.io/os: linux
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: mooring-manager
      containers:
        - name: mooring-manager
          # Name the image that `make image` built.
          image: mooring:dev
          command: [mooring-manager]
          args:
            - --controllers=generate
            - --leader-elect
            - --metrics-bind-address=:8080
            - --health-probe-bind-address=:8081
          ports:
            - name: metrics
              containerPort: 8080
            - name: probes
              containerPort: 8081
          livenessProbe:
            httpGet:
              port: probes
              path: /healthz
            initialDelaySeconds: 15
          readinessProbe:
            httpGet:
              port: probes
              path: /readyz
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 50m
              memory: 128Mi
