#!/bin/sh
# Writes dist/lifeboat-ARCH.tar for each architecture. The programs have CA roots and time zones compiled in.
set -eu
version=$1 ldflags=$2
shift 2
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p dist

for arch; do
	GOOS=linux GOARCH=$arch go build -ldflags "$ldflags" -o "$stage/" ./hub/cmd/lifeboat-hub ./spoke/cmd/lifeboat-agent
	bin/image pack "dist/lifeboat-$arch.tar" "lifeboat:$version" "$arch" "$stage"/*
	echo "dist/lifeboat-$arch.tar holds lifeboat:$version"
done
