{{- $name := .Values.manager.namespace }}
{{- /* Helm needs the release's own namespace to exist already. */}}
{{- if and .Values.manager.enabled (ne $name .Release.Namespace) (include "mooring.mayManage" (list . "v1" "Namespace" $name)) }}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ toYaml $name }}
  labels:
    pod-security.kubernetes.io/enforce: restricted
  annotations:
    helm.sh/resource-policy: keep
{{- end }}
