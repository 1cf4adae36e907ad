#!/bin/sh
# Writes the API, CLI and metrics references, and the alerts as a PrometheusRule. With --check it fails on any difference.
set -eu
check=${1:-}

emit() { # file, then the command that prints it
	file=$1
	shift
	text=$("$@")
	if [ "$check" != --check ]; then
		printf '%s\n' "$text" >"$file"
	elif ! printf '%s\n' "$text" | diff -u "$file" -; then
		echo "$file is out of date: run make generate" >&2
		exit 1
	fi
}

prometheus_rule() {
	cat <<-END
		# Written by make generate from alerts.yaml.
		apiVersion: monitoring.coreos.com/v1
		kind: PrometheusRule
		metadata: {name: lifeboat, namespace: lifeboat-system}
		spec:
	END
	sed -e '/^#/d' -e 's/^./  &/' deploy/monitoring/alerts.yaml
}

emit docs/reference/api.md go run ./tools/apiref
emit docs/reference/cli.md go run ./hub/cmd/kubectl-lifeboat manual
emit deploy/monitoring/prometheusrule.yaml prometheus_rule
if [ "$check" = --check ]; then
	go test -count=1 ./hub/cmd/lifeboat-hub -run TestMetrics
else
	go test -count=1 ./hub/cmd/lifeboat-hub -run TestMetrics -update
fi
