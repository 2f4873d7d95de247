#!/usr/bin/env bash
# Runs go test with the given arguments, or on every package. Use it through `make test`.

# shellcheck source=hack/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

[ $# -gt 0 ] || set -- ./...

# Building the detector's runtime checks cgo, the C compiler and the platform at once.
if go build -race runtime/race 2>/dev/null; then
	set -- -race "$@"
else
	say "Testing without -race, which needs cgo and a C compiler"
fi

exec hack/with-test-env.sh go test -count=1 -timeout=40m "$@"
