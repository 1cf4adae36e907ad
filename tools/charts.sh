#!/bin/sh
# Packages the charts into a directory. The CRDs, RBAC and Deployments are copied in here, so no chart holds a copy that could drift.
set -eu
out=$1 version=$2
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

assemble() { # component
	chart=$stage/lifeboat-$1
	mkdir -p "$chart/files/crds/hub" "$chart/files/crds/spoke"
	cp -R deploy/charts/common/. "deploy/charts/lifeboat-$1/Chart.yaml" "deploy/charts/lifeboat-$1/templates" LICENSE "$chart"
	cp -R deploy/rbac deploy/workloads "$chart/files"
	for crd in deploy/crds/*.yaml; do
		side=hub
		basename "${crd##*_}" .yaml | grep -qxFf deploy/spoke-resources.txt && side=spoke
		cp "$crd" "$chart/files/crds/$side"
	done
}

assemble agent
rm -r "$chart/files/crds/hub"
assemble hub
cat deploy/charts/lifeboat-hub/values.yaml >>"$chart/values.yaml"
mkdir "$chart/files/crds/ocm"
cp bin/crds/ocm/*.yaml deploy/crds/compat/*.yaml "$chart/files/crds/ocm"

rm -f "$out"/lifeboat-hub-*.tgz "$out"/lifeboat-agent-*.tgz
bin/helm package --destination "$out" --version "$version" --app-version "$version" "$stage"/*
