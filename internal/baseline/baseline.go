// Package baseline marks the programs that `make bench` compares Mooring with.
// They share no listing and batch no write, and are otherwise the same.
package baseline

// switched is set only by the linker: see hack/bench.sh.
var switched string

// On reports whether this program is such a one.
func On() bool { return switched != "" }
