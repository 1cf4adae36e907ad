#!/bin/sh
# Puts one pinned tool at the given path: from PATH if the version there fits, else from conda-forge
# if micromamba is installed, else from the tool's makers.
set -eu

KUBERNETES=1.34.3
ETCD=$(sed -n 's|.*go.etcd.io/etcd/server/v3 v\([0-9.]*\).*|\1|p' tools/etcd/go.mod)
VERSITYGW=1.8.0
CONTROLLER_GEN=0.21.0
GOLANGCI_LINT=2.12.2
GOTESTSUM=1.13.0
HELM=4.2.0
KIND=0.33.0
RESTIC=0.18.1
SEAWEEDFS=4.18
# The last release that runs on Node.js 20.
AZURITE=3.35.0
POSTGRESQL=17
OLDEST_POSTGRESQL=14
OLDEST_CHROMIUM=120
KUBERNETES_RELEASES=${KUBERNETES_RELEASES:-https://dl.k8s.io/release}

target=$1
tool=${target##*/}
mkdir -p "${target%/*}"
work=$(mktemp -d "$(cd "${target%/*}" && pwd)/.install.XXXXXX")
trap 'rm -rf "$work"' EXIT
trap 'exit 1' INT TERM

from_path() { # version, then the arguments that print it
	version=$1
	shift
	found=$(command -v "$tool") &&
		"$found" "$@" 2>/dev/null | grep -qwF -e "$version" -e "v$version" &&
		ln -s "$(realpath "$found")" "$work/$tool"
}

from_conda() { # package=version
	command -v micromamba >/dev/null &&
		micromamba create --yes --quiet --prefix "$work/env" --channel conda-forge "$1" &&
		cp "$work/env/bin/$tool" "$work/$tool"
}

from_kubernetes() {
	url=$KUBERNETES_RELEASES/v$KUBERNETES/bin/$(go env GOOS)/$(go env GOARCH)/$tool
	sum=$(curl -fsSL --retry 3 "$url.sha256") &&
		curl -fsSL --retry 3 -o "$work/$tool" "$url" &&
		(cd "$work" && echo "$sum  $tool" | sha256sum --check --quiet) &&
		chmod +x "$work/$tool"
}

from_module() { GOBIN=$work go install "$1"; }

# PostgreSQL's programs find their files from where they are installed, so they are linked, not copied.
link_postgresql() { # the directory of its programs
	major=$("$1/postgres" --version 2>/dev/null | sed 's/[^0-9]*\([0-9]*\).*/\1/')
	[ "${major:-0}" -ge $OLDEST_POSTGRESQL ] || return 1
	for program in initdb psql pg_basebackup pg_dump pg_isready pg_restore; do
		[ -x "$1/$program" ] && ln -sf "$1/$program" "${target%/*}/$program" || return 1
	done
	ln -s "$1/postgres" "$work/postgres"
}

postgresql() {
	for server in "$(command -v postgres)" /usr/lib/postgresql/*/bin/postgres /usr/pgsql-*/bin/postgres; do
		[ -x "$server" ] && link_postgresql "$(dirname "$(realpath "$server")")" && return
	done
	prefix=${work%/*}/.postgresql
	command -v micromamba >/dev/null &&
		micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge postgresql=$POSTGRESQL &&
		link_postgresql "$prefix/bin" && return
	echo "the tests need PostgreSQL $OLDEST_POSTGRESQL or later: install its server and client packages, or micromamba" >&2
	exit 1
}

install_debian() { # packages
	[ "$(id -u)" = 0 ] && command -v apt-get >/dev/null && apt-get update -qq &&
		DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends -o DPkg::Lock::Timeout=600 "$@" >/dev/null
}

# A fresh machine has no package lists, and only root can update the system's. These are the script's own.
own_apt() { apt-get -o Dir::State::Lists="$work/apt/lists" -o Dir::Cache="$work/apt" -o APT::Sandbox::User="$(id -un)" "$@"; }

update_own_apt() { command -v apt-get >/dev/null && mkdir -p "$work/apt/lists/partial" && own_apt update -qq; }

unpack_debian() ( # directory, then packages
	dir=$1
	shift
	cd "$(mktemp -d "$work/debs.XXXXXX")" && own_apt download -qq "$@" 2>/dev/null || exit
	for deb in *.deb; do
		dpkg-deb --extract "$deb" "$dir" || exit
	done
)

# conda-forge's prometheus lacks promtool. Debian's is only unpacked, since installing it starts a server.
find_promtool() {
	found=$(command -v promtool) && ln -s "$(realpath "$found")" "$work/promtool" && return
	update_own_apt && { unpack_debian "$work/deb" promtool || unpack_debian "$work/deb" prometheus; } &&
		cp "$work/deb/usr/bin/promtool" "$work/promtool" && return
	echo "the alerts' tests need promtool on PATH: it comes with Prometheus" >&2
	exit 1
}

# A browser may be a wrapper that goes by the name it is called by, so a script calls it.
link_chromium() {
	for browser in chromium chromium-browser google-chrome; do
		found=$(command -v $browser) && [ "$found" != "${work%/*}/chromium" ] || continue
		major=$("$found" --version 2>/dev/null | sed 's/[^0-9]*\([0-9]*\).*/\1/')
		[ "${major:-0}" -ge $OLDEST_CHROMIUM ] || continue
		printf '#!/bin/sh\nexec "%s" "$@"\n' "$found" >"$work/chromium" && chmod +x "$work/chromium" && return
	done
	return 1
}

# Without root, Debian's Chromium is unpacked with the libraries and fonts that the machine lacks. Its sandbox
# would need a setuid program, and it shows nothing but the tests' own pages.
unpack_chromium() {
	prefix=${work%/*}/.chromium
	update_own_apt || return
	# shellcheck disable=SC2046 # one word for each package
	unpack_debian "$prefix" $(own_apt install --simulate --no-install-recommends chromium | awk '$1 == "Inst" { print $2 }') || return
	echo "<fontconfig><dir>/usr/share/fonts</dir><dir>$prefix/usr/share/fonts</dir><cachedir>$prefix/cache</cachedir></fontconfig>" >"$prefix/fonts.conf"
	libraries=$(find "$prefix" -name 'lib*.so*' -printf '%h\n' | sort -u | paste -sd:)
	cat >"$work/chromium" <<-END
		#!/bin/sh
		export LD_LIBRARY_PATH="$libraries" FONTCONFIG_FILE="$prefix/fonts.conf"
		exec "$prefix/usr/lib/chromium/chromium" --no-sandbox "\$@"
	END
	chmod +x "$work/chromium" && "$work/chromium" --version >/dev/null
}

find_chromium() {
	link_chromium || { install_debian chromium && link_chromium; } || unpack_chromium && return
	echo "the tests need Chromium or Chrome $OLDEST_CHROMIUM or later on PATH: install the package chromium" >&2
	exit 1
}

link_ceph() {
	for program in ceph ceph-mon ceph-osd monmaptool radosgw-admin; do
		found=$(command -v $program) && ln -sf "$(realpath "$found")" "${target%/*}/$program" || return 1
	done
	found=$(command -v radosgw) && ln -s "$(realpath "$found")" "$work/radosgw"
}

# Debian's packages set up no cluster, so installing them starts no server.
find_ceph() {
	link_ceph || { install_debian radosgw ceph-mon ceph-osd && link_ceph; } && return
	echo "these tests need Ceph on PATH: install the packages radosgw, ceph-mon and ceph-osd" >&2
	exit 1
}

# Azurite reports its use to Microsoft unless it is told not to, so the script that starts it always says so.
azurite() {
	prefix=${work%/*}/.azurite
	if ! command -v npm >/dev/null; then
		if ! { command -v micromamba >/dev/null && micromamba create --yes --quiet --prefix "$prefix-node" --channel conda-forge nodejs=20; }; then
			echo "the tests of Azure Blob need Node.js 20 or later, with npm, on PATH: install the packages nodejs and npm, or micromamba" >&2
			exit 1
		fi
		PATH=$prefix-node/bin:$PATH
	fi
	npm install --prefix "$prefix" --ignore-scripts --no-audit --no-fund --no-update-notifier --loglevel=error azurite@$AZURITE >/dev/null &&
		printf '#!/bin/sh\nexec "%s" "%s" --disableTelemetry "$@"\n' "$(command -v node)" "$prefix/node_modules/.bin/azurite-blob" >"$work/azurite" && chmod +x "$work/azurite"
}

fetch() {
	case $tool in
	kube-apiserver | kube-controller-manager)
		from_path $KUBERNETES --version || from_conda kubernetes-server=$KUBERNETES || from_kubernetes ;;
	kubectl)
		from_path $KUBERNETES version --client || from_conda kubernetes-client=$KUBERNETES || from_kubernetes ;;
	etcd)
		from_path "$ETCD" --version || go build -C tools/etcd -o "$work/etcd" go.etcd.io/etcd/server/v3 ;;
	versitygw)
		from_path $VERSITYGW --version || from_module github.com/versity/versitygw/cmd/versitygw@v$VERSITYGW ;;
	controller-gen)
		from_path $CONTROLLER_GEN --version || from_module sigs.k8s.io/controller-tools/cmd/controller-gen@v$CONTROLLER_GEN ;;
	golangci-lint)
		from_path $GOLANGCI_LINT version || from_conda golangci-lint=$GOLANGCI_LINT ||
			from_module github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$GOLANGCI_LINT ;;
	gotestsum)
		from_path $GOTESTSUM --version || from_module gotest.tools/gotestsum@v$GOTESTSUM ;;
	helm)
		from_path $HELM version || from_conda kubernetes-helm=$HELM || from_module helm.sh/helm/v4/cmd/helm@v$HELM ;;
	kind)
		from_path $KIND version || from_module sigs.k8s.io/kind@v$KIND ;;
	postgres)
		postgresql ;;
	promtool)
		find_promtool ;;
	chromium)
		find_chromium ;;
	radosgw)
		find_ceph ;;
	azurite)
		azurite ;;
	weed)
		from_path $SEAWEEDFS version || from_conda seaweedfs=$SEAWEEDFS ;;
	rsync)
		{ command -v rsync >/dev/null || install_debian rsync; } && ln -s "$(command -v rsync)" "$work/rsync" ;;
	restic)
		from_path $RESTIC version || from_conda restic=$RESTIC || from_module github.com/restic/restic/cmd/restic@v$RESTIC ;;
	*)
		echo "$0 has no pin for $tool" >&2
		return 1 ;;
	esac
}

echo "fetching $tool"
if ! fetch; then
	echo "cannot fetch $tool: put the version that $0 names at $target" >&2
	exit 1
fi
mv "$work/$tool" "$target"
