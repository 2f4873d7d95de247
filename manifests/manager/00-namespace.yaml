# Generated from manifests/chart by `make update`.
---
apiVersion: v1
kind: Namespace
metadata:
  name: mooring-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
