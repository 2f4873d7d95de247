{{- with .Values.cloudConfig }}
{{- if .content }}
{{- $secret := eq .kind "Secret" }}
apiVersion: v1
kind: {{ .kind }}
metadata:
  name: {{ quote .name }}
  namespace: kube-system
  annotations:
    helm.sh/resource-policy: keep
data:
  {{- range $name, $text := merge (dict (include "mooring.cloudConfigKey" $) .content) .extraFiles }}
  {{ quote $name }}: {{ ternary (b64enc $text) $text $secret | quote }}
  {{- end }}
{{- end }}
{{- end }}
