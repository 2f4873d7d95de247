# Generated from manifests/chart by `make update`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - resources.yaml
patches:
  - target: {kind: Deployment, name: mooring-manager}
    patch: |
      - {op: replace, path: /spec/template/spec/containers/0/args/0, value: "--controllers=generate,pullsecret"}
