// Package version says which release of Mooring a program is.
package version

import "runtime/debug"

// release is set by the linker in `make dist` and `make image`.
var release string

// String returns the release, or else the module version that Go recorded.
func String() string {
	if release != "" {
		return release
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}
