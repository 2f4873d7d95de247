#!/usr/bin/env bash
# Regenerates manifests/crds/ and the deep-copy functions from the types in
# the given packages, or in all of pkg/apis/.

# shellcheck source=hack/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# Pinned exactly, because its version is written into each CRD.
version=0.23.0

holds_program() { [ -x "$1/controller-gen" ]; }

with_go_install() {
	say "Building controller-gen $version into .tools/"
	GOBIN=$1/bin go install "sigs.k8s.io/controller-tools/cmd/controller-gen@v$version"
}

drop_stale controller-gen "$version"
holds_program "$tools/controller-gen" ||
	install_tool controller-gen "$version" holds_program with_go_install || {
	say "Could not build controller-gen $version."
	exit 1
}

[ $# -gt 0 ] || set -- ./pkg/apis/...
"$tools/controller-gen/controller-gen" object crd "${@/#/paths=}" output:crd:dir=manifests/crds
