// Package version names the build, for the commands and the C library alike.
package version

import "runtime/debug"

// Release is the version of the source. The wheel and fmm.pc take theirs from this line.
const Release = "0.1.0"

// String is Release, followed by the commit or module version if the build recorded one.
func String() string {
	info, ok := debug.ReadBuildInfo()
	if !ok || info.Main.Version == "" || info.Main.Version == "(devel)" || info.Main.Version == "v"+Release {
		return Release
	}
	return Release + " (" + info.Main.Version + ")"
}
