{{- $job := list . "agent" "lifeboat-agent" | include "lifeboat.uninstaller" }}
{{ list $job (include "lifeboat.preDelete" . | fromJson) | include "lifeboat.annotate" | include "lifeboat.write" }}
