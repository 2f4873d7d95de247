#!/usr/bin/env bash
# Makes sure that tests and `make update` will find helm.

# shellcheck source=hack/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

version=4.2

with_micromamba() { conda_forge "$1" "kubernetes-helm=$version"; }

with_go_install() {
	say "Building helm $version into .tools/ with Go. This takes a few minutes, once."
	GOBIN=$1/bin go install "helm.sh/helm/v4/cmd/helm@v$version.4"
}

helm_runs() { "$1/helm" version >/dev/null; }

drop_stale helm "$version"

if [ -x "$tools/helm/helm" ] || have helm; then
	exit 0
fi

install_tool helm "$version" helm_runs with_micromamba with_go_install || {
	say "Could not find or install helm, which renders and tests the chart. Install Helm 3.14 or later on PATH, then try again."
	exit 1
}
