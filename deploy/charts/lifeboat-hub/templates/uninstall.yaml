{{- $hook := include "lifeboat.preDelete" . | fromJson }}
{{- $account := list . "files/rbac/uninstall/hub.yaml" | include "lifeboat.read" }}
{{- $job := list . "hub" "lifeboat-hub-uninstall" | include "lifeboat.uninstaller" }}
{{ list $account (merge (dict "helm.sh/hook-weight" "-1") $hook) | include "lifeboat.annotate" | include "lifeboat.write" }}
{{ list $job $hook | include "lifeboat.annotate" | include "lifeboat.write" }}
