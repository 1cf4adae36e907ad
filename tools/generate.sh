#!/bin/sh
# Writes deep copies, CRDs and RBAC. With --check it writes them into a copy, and fails on any difference.
set -eu
repo=$PWD
gen=$repo/bin/controller-gen

generate() {
	"$gen" object paths=./api/...
	"$gen" crd paths=./api/ramendr/... paths=./api/lifeboat/... output:crd:dir=deploy/crds
	"$gen" crd paths=./api/view/... paths=./api/apps/... output:crd:dir=deploy/crds/compat
	"$gen" rbac:roleName=lifeboat-hub paths=./hub/... paths=./pkg/manager output:rbac:dir=deploy/rbac/hub
	"$gen" rbac:roleName=lifeboat-agent paths=./spoke/... paths=./pkg/manager output:rbac:dir=deploy/rbac/spoke
	"$gen" rbac:roleName=lifeboat-addon paths=./pkg/transport/viewserver output:rbac:dir=deploy/rbac/addon
}

if [ "${1:-}" != --check ]; then
	generate
	exit
fi

copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -R go.mod go.sum api hub spoke pkg deploy "$copy"
cd "$copy"
# Starting without them also shows a file that nothing generates any more.
rm -rf deploy/crds deploy/rbac/*/role.yaml
find api -name 'zz_generated.*' -delete
generate
if ! diff -ru "$repo/api" api || ! diff -ru "$repo/deploy" deploy; then
	echo "generated files are out of date: run make generate" >&2
	exit 1
fi
