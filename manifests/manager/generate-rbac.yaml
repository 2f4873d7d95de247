# Generated from manifests/chart by `make update`.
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
