{{- if .Values.metrics.serviceMonitor.enabled }}
{{- $programs := list }}
{{- if .Values.cloudProvider }}
{{- $programs = append $programs (dict "name" "mooring-ccm" "namespace" "kube-system" "port" "https" "number" .Values.ccm.port) }}
{{- end }}
{{- if .Values.manager.enabled }}
{{- $programs = append $programs (dict "name" "mooring-manager" "namespace" .Values.manager.namespace "port" "metrics" "number" 8080) }}
{{- end }}
{{- range $programs }}
---
# Its name becomes the label "job".
apiVersion: v1
kind: Service
metadata:
  name: {{ .name }}
  namespace: {{ quote .namespace }}
  labels:
    app.kubernetes.io/name: {{ .name }}
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: {{ .name }}
  ports:
    - name: {{ .port }}
      port: {{ .number }}
      targetPort: {{ .port }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ .name }}
  namespace: {{ quote .namespace }}
  {{- include "mooring.metadata" (list .name $.Values.metrics.serviceMonitor.labels dict) | nindent 2 }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: {{ .name }}
  endpoints:
    - port: {{ .port }}
      {{- if eq .port "https" }}
      scheme: https
      bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
      # The controller signs its own certificate at each start.
      tlsConfig:
        insecureSkipVerify: true
      {{- else }}
      # A pull Secret's series carry the binding's namespace.
      honorLabels: true
      {{- end }}
{{- end }}
{{- end }}
