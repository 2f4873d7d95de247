apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: mooring-ccm
  namespace: kube-system
  labels:
    app.kubernetes.io/name: mooring-ccm
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: mooring-ccm
  template:
    metadata:
      labels:
        app.kubernetes.io/name: mooring-ccm
    spec:
      serviceAccountName: cloud-controller-manager
      priorityClassName: system-cluster-critical
      # It must be able to start before the Pod network does.
      hostNetwork: true
      nodeSelector:
        kubernetes.io/os: linux
        node-role.kubernetes.io/control-plane: ""
      tolerations:
        - key: node-role.kubernetes.io/control-plane
          operator: Exists
        - key: node.cloudprovider.kubernetes.io/uninitialized
          operator: Exists
        - key: node.kubernetes.io/not-ready
          operator: Exists
        - key: CriticalAddonsOnly
          operator: Exists
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: mooring-ccm
          # Name your own image, with mooring-ccm as its entry point.
          image: mooring-ccm:dev
          args:
            - --cloud-provider=aws
            - --cloud-config=/etc/cloud/aws.conf
            # To take over from cloud-provider-aws, give the name that it ran with, which is
            # "kubernetes" if it had no such flag. The cluster id is in the cloud-config.
            - --cluster-name=kubernetes
          ports:
            - name: https
              containerPort: 10258
          livenessProbe:
            httpGet:
              scheme: HTTPS
              port: https
              path: /healthz
            initialDelaySeconds: 15
            timeoutSeconds: 15
            failureThreshold: 8
          resources:
            requests:
              cpu: 100m
              memory: 128Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            # With subPath, changes to the ConfigMap would never arrive.
            - name: cloud-config
              mountPath: /etc/cloud
              readOnly: true
      volumes:
        - name: cloud-config
          configMap:
            name: mooring-cloud-config
