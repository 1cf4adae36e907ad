#!/bin/sh
# Adds the plugin, plain manifests and checksums to the images and charts in dist/.
set -eu
version=$1 ldflags=$2 image=$3
shift 3
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

render() { # component, then Helm's flags
	component=$1
	shift
	bin/helm template "lifeboat-$component" "dist/lifeboat-$component-$version.tgz" \
		--namespace lifeboat-system --set-string "image.repository=$image" "$@"
}

# CRDs stand apart and no file holds the namespace, so that deleting a workload's file deletes no data and no key.
for component in hub agent; do
	render $component --show-only templates/crds.yaml >dist/lifeboat-$component-crds.yaml
	render $component --no-hooks --set crds.install=false >dist/lifeboat-$component.yaml
	render $component --show-only templates/uninstall.yaml >dist/lifeboat-$component-uninstall.yaml
done
render hub --show-only templates/ocm-crds.yaml >dist/lifeboat-ocm-crds.yaml
render hub --show-only templates/addon.yaml --api-versions addon.open-cluster-management.io/v1alpha1/AddOnTemplate >dist/lifeboat-addon.yaml

rm -f dist/kubectl-lifeboat-*
for platform; do
	os=${platform%/*} arch=${platform#*/}
	mkdir "$stage/$os-$arch"
	cp LICENSE "$stage/$os-$arch"
	GOOS=$os GOARCH=$arch go build -ldflags "$ldflags" -o "$stage/$os-$arch/" ./hub/cmd/kubectl-lifeboat
	(cd "$stage/$os-$arch" && tar -czf - -- *) >"dist/kubectl-lifeboat-$version-$os-$arch.tar.gz"
done

cd dist
sum=$(command -v sha256sum || echo shasum -a 256)
$sum kubectl-lifeboat-* lifeboat-* >SHA256SUMS
