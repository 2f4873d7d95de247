#!/usr/bin/env bash
# Builds the benchmark and the programs that it compares Mooring with, and runs it on those in bin/.

# shellcheck source=hack/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

go build -o "$tools/bench/" ./test/bench ./test/bench/peak
go build -o "$tools/bench/baseline/" -ldflags "-X $(go list -m)/internal/baseline.switched=on" ./cmd/mooring ./cmd/mooring-ccm

exec hack/with-test-env.sh "$tools/bench/bench" "$@"
