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
---
# Without this policy, whoever can write a generator can act as any account that it may name.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: mooring-generator-account
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [mooring.dev]
        apiVersions: ["*"]
        resources: [generators, clustergenerators]
        operations: [CREATE, UPDATE]
  matchConditions:
    # Labels and finalizers give no use of the account.
    - name: spec-is-new
      expression: oldObject == null || object.spec != oldObject.spec
  variables:
    - name: accountNamespace
      expression: >-
        has(object.spec.serviceAccountNamespace) ? object.spec.serviceAccountNamespace : request.namespace
  validations:
    - expression: >-
        authorizer.group('').resource('serviceaccounts').namespace(variables.accountNamespace)
        .name(object.spec.serviceAccountName).check('impersonate').allowed()
      reason: Forbidden
      messageExpression: >-
        'the author of a generator needs the right to impersonate its ServiceAccount, '
        + variables.accountNamespace + '/' + object.spec.serviceAccountName
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: mooring-generator-account
spec:
  policyName: mooring-generator-account
  validationActions: [Deny]
---
# The generate controller reads and writes every other object as a generator's own account.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: mooring-generate
rules:
  - apiGroups: [mooring.dev]
    resources: [generators, clustergenerators]
    verbs: [get, list, watch, patch]
  - apiGroups: [mooring.dev]
    resources: [generators/status, clustergenerators/status]
    verbs: [update]
  - apiGroups: [mooring.dev]
    resources: [generatorledgers]
    verbs: [get, list, watch, create, update, delete]
  # Add resourceNames to limit the accounts that generators can name.
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [get, impersonate]
  # For namespaceSelector, the pause on kube-system, and namespaces that are being deleted.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
---
# Bind this in a namespace to let its users write Generators.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: mooring-generator-author
rules:
  - apiGroups: [mooring.dev]
    resources: [generators]
    verbs: [get, list, watch, create, update, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: mooring-generate
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: mooring-generate
subjects:
  - kind: ServiceAccount
    name: mooring-manager
    namespace: mooring-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: mooring-manager
  namespace: mooring-system
---
# For --leader-elect.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: mooring-manager
  namespace: mooring-system
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [generate.mooring.dev, aks.azure.com]
    verbs: [get, update]
  # RBAC cannot limit create to one name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: mooring-manager
  namespace: mooring-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: mooring-manager
subjects:
  - kind: ServiceAccount
    name: mooring-manager
    namespace: mooring-system
