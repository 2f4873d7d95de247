#!/usr/bin/env bash
# Plays new random histories, fails every cloud call in every way, and sits out the real time-outs.
# Use it through `make soak`.

# shellcheck source=hack/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

nsx=./pkg/vsphere/internal/loadbalancer
aws=./pkg/aws
case "${CLOUD:-}" in
"") packages=("$nsx" "$aws") ;;
nsx) packages=("$nsx") ;;
aws) packages=("$aws") ;;
*)
	say "CLOUD is nsx or aws, not $CLOUD"
	exit 2
	;;
esac

export MOORING_SOAK=1 MOORING_SOAK_TIME="${SOAK_TIME:-}" MOORING_SOAK_SEED="${SEED:-}" MOORING_REPLAY="${REPLAY:-}"

# Only -v shows the first seed and the totals.
run() { hack/with-test-env.sh go test -count=1 -timeout=0 -v -run "$@"; }

status=0
run '^TestModel$' "${packages[@]}" || status=1
if [ -z "$MOORING_REPLAY" ]; then
	run '^TestFaults$' "${packages[@]}" || status=1
fi
if [ -z "$MOORING_REPLAY" ] && [ -z "${CLOUD:-}" ]; then
	run '^TestACloudThatNeverAnswersIsGivenUpOn$' ./test/e2e || status=1
fi
exit "$status"
