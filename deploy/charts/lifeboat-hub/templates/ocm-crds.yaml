{{- /* As hooks they never belong to the release, so OCM can take them over and no upgrade or uninstall touches them. */ -}}
{{- if .Values.ocm.installMissingCRDs }}
{{- $missing := list }}
{{- range $crd := list . "files/crds/ocm/*" | include "lifeboat.read" | fromJsonArray }}
  {{- $present := lookup $crd.apiVersion $crd.kind "" $crd.metadata.name }}
  {{- range $crd.spec.versions }}
    {{- $present = or $present ($.Capabilities.APIVersions.Has (printf "%s/%s/%s" $crd.spec.group .name $crd.spec.names.kind)) }}
  {{- end }}
  {{- if not $present }}{{ $missing = append $missing (omit $crd "status") }}{{ end }}
{{- end }}
{{- $annotations := set (include "lifeboat.keep" . | fromJson) "helm.sh/hook" "pre-install,pre-upgrade" }}
{{ list (toJson $missing) $annotations | include "lifeboat.annotate" | include "lifeboat.write" }}
{{- end }}
