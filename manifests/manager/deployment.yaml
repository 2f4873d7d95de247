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
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: mooring-manager
          # Name your own image, with mooring-manager as its entry point.
          image: mooring-manager:dev
          args:
            - --controllers=generate
            - --leader-elect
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
          resources:
            requests:
              cpu: 50m
              memory: 128Mi
            limits:
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
