{{- define "mooring.image" -}}
{{- $image := .Values.image -}}
{{ $image.repository }}{{ ternary (print "@" $image.digest) (print ":" $image.tag) (ne $image.digest "") }}
{{- end }}

{{/* Labels and annotations. Takes (list PROGRAM LABELS ANNOTATIONS). */}}
{{- define "mooring.metadata" -}}
labels:
  app.kubernetes.io/name: {{ index . 0 }}
  {{- with index . 1 }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- with index . 2 }}
annotations:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{/* What both programs' Pods share. Takes (list $ PROGRAM-VALUES). */}}
{{- define "mooring.podSpec" -}}
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile:
    type: RuntimeDefault
{{- with (last .).priorityClassName }}
priorityClassName: {{ quote . }}
{{- end }}
{{- with (last .).nodeSelector }}
nodeSelector:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- with (first .).Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- end }}

{{/* What both programs' containers share. Takes (list $ PROGRAM-VALUES). */}}
{{- define "mooring.container" -}}
imagePullPolicy: {{ (first .).Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
{{- with (last .).resources }}
resources:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{/* Binds a role to one account. Takes (list KIND ROLE NAMESPACE ACCOUNT). */}}
{{- define "mooring.binding" -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ index . 0 }}Binding
metadata:
  name: {{ index . 1 }}
  {{- if eq (index . 0) "Role" }}
  namespace: {{ index . 2 | toYaml }}
  {{- end }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ index . 0 }}
  name: {{ index . 1 }}
subjects:
  - kind: ServiceAccount
    name: {{ index . 3 | toYaml }}
    namespace: {{ index . 2 | toYaml }}
{{- end }}

{{/* Is not empty unless the object exists and another installed it. Takes (list $ APIVERSION KIND NAME). */}}
{{- define "mooring.mayManage" -}}
{{- $release := (first .).Release -}}
{{- $found := lookup (index . 1) (index . 2) "" (index . 3) -}}
{{- $name := dig "metadata" "annotations" "meta.helm.sh/release-name" "" $found -}}
{{- $namespace := dig "metadata" "annotations" "meta.helm.sh/release-namespace" "" $found -}}
{{- if or (not $found) (and (eq $name $release.Name) (eq $namespace $release.Namespace)) }}true{{ end -}}
{{- end }}

{{- define "mooring.cloudConfigKey" -}}
{{ .Values.cloudConfig.key | default (print .Values.cloudProvider ".conf") }}
{{- end }}
