# Generated from manifests/chart by `make update`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - resources.yaml
patches:
  - target: {kind: DaemonSet, name: mooring-ccm}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: "--use-service-account-credentials"}
