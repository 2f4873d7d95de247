# Generated from manifests/chart by `make update`.
---
apiVersion: v1
kind: Namespace
metadata:
  name: mooring-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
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
