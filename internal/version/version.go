// Package version says which athrun a binary was built from.
package version

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
)

// Module is the framework's module path.
const Module = "github.com/athrun/athrun"

// Unknown is what the go command calls the version of a checkout that it has not stamped.
const Unknown = "(devel)"

// release is set by the linker in a release.
var release string

// Framework returns athrun's own module in this binary.
func Framework() debug.Module {
	framework := debug.Module{Path: Module}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(slices.Clone(info.Deps), &info.Main) {
			if m.Path == Module {
				framework = *m
			}
		}
	}
	framework.Version = cmp.Or(release, framework.Version, Unknown)
	return framework
}

// String is athrun's version, followed by that of the user's module if the binary is theirs.
func String() string {
	version := Framework().Version
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Path != Module && info.Main.Path != "" {
		return fmt.Sprintf("%s in %s %s", version, info.Main.Path, info.Main.Version)
	}
	return version
}

// Build names the Go release, the platform, and the kind of kernels that the binary can run.
func Build() string {
	kernels := "CPU only, without cgo"
	if info, ok := debug.ReadBuildInfo(); ok {
		if slices.Contains(info.Settings, debug.BuildSetting{Key: "CGO_ENABLED", Value: "1"}) {
			kernels = "CPU only"
		}
		for _, s := range info.Settings {
			if s.Key == "-tags" && slices.Contains(strings.Split(s.Value, ","), "cuda") {
				kernels = "CUDA"
			}
		}
	}
	return fmt.Sprintf("%s %s/%s, %s", runtime.Version(), runtime.GOOS, runtime.GOARCH, kernels)
}
