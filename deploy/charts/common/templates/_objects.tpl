{{/* A template returns only text, so those that make objects return a JSON list. */}}

{{/* The objects in the files that match a pattern. Takes (list $ PATTERN). */}}
{{- define "lifeboat.read" -}}
{{- $objects := list -}}
{{- range $path, $text := (first .).Files.Glob (last .) -}}
  {{- range regexSplit "(?m)^---$" (toString $text) -1 -}}
    {{- with fromYaml . -}}
      {{- if .Error }}{{ fail (printf "%s: %s" $path .Error) }}{{ end -}}
      {{- $objects = append $objects . -}}
    {{- end -}}
  {{- end -}}
{{- else -}}
  {{- fail (printf "this chart lacks %s: install the one that `make charts` writes into dist/" (last .)) -}}
{{- end -}}
{{- toJson $objects -}}
{{- end -}}

{{/* Adds annotations. Takes (list OBJECTS ANNOTATIONS). */}}
{{- define "lifeboat.annotate" -}}
{{- $objects := fromJsonArray (first .) -}}
{{- range $objects }}{{ $_ := merge .metadata (dict "annotations" (deepCopy (last $))) }}{{ end -}}
{{- toJson $objects -}}
{{- end -}}

{{/* The annotations that keep Helm and Argo CD from deleting an object. */}}
{{- define "lifeboat.keep" -}}
{"helm.sh/resource-policy": "keep", "argocd.argoproj.io/sync-options": "Prune=false,Delete=false"}
{{- end -}}

{{/* Writes objects as YAML documents. */}}
{{- define "lifeboat.write" -}}
{{- range fromJsonArray . }}
---
{{ toYaml . }}
{{- end -}}
{{- end -}}

{{/* Writes the CRDs in the files that match a pattern. Takes (list $ PATTERN). */}}
{{- define "lifeboat.crds" -}}
{{- if (first .).Values.crds.install -}}
{{- list (include "lifeboat.read" .) (include "lifeboat.keep" . | fromJson) | include "lifeboat.annotate" | include "lifeboat.write" -}}
{{- end -}}
{{- end -}}
