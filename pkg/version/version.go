// Package version tells which build of Lifeboat is running, and refuses what a later one stored.
package version

import (
	"cmp"
	"runtime/debug"
	"sync"
)

// release is set by the linker, to the version that also tags the image and the charts.
var release string

// String is the release, or else the module's version as the Go toolchain stamped it.
func String() string { return cmp.Or(release, stamped()) }

// stamped is read once, since that parses the list of all modules.
var stamped = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
})
