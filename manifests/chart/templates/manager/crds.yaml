{{- /* Helm never upgrades what is in a chart's crds/ folder, and installs it whatever the values. */}}
{{- if and .Values.manager.enabled .Values.manager.installCRDs }}
{{- range $path, $_ := .Files.Glob "files/crds/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- $controller := ternary $.Values.manager.generate $.Values.manager.pullSecret (eq $crd.spec.group "mooring.dev") }}
{{- if and $controller.enabled (include "mooring.mayManage" (list $ $crd.apiVersion $crd.kind $crd.metadata.name)) }}
{{- $_ := set $crd.metadata.annotations "helm.sh/resource-policy" "keep" }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
{{- end }}
