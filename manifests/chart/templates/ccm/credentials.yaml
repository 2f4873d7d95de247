{{- $secrets := .Values.vsphere.secrets }}
{{- with .Values.aws }}
{{- if .accessKeyID }}
{{- $secrets = dict "mooring-aws-credentials" (dict "AWS_ACCESS_KEY_ID" .accessKeyID "AWS_SECRET_ACCESS_KEY" .secretAccessKey) }}
{{- end }}
{{- end }}
{{- range $name, $data := $secrets }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ quote $name }}
  namespace: kube-system
  annotations:
    helm.sh/resource-policy: keep
data:
  {{- range $key, $value := $data }}
  {{ quote $key }}: {{ b64enc $value | quote }}
  {{- end }}
{{- end }}
