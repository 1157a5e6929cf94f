package athruntest

import (
	"os"
	"slices"
	"sync"

	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/kernelsource"
)

// packageDir is where go test starts the tests, which may then move elsewhere.
var packageDir, _ = os.Getwd()

// guardKernels makes a task that is never executed fail its event, and reports generated code whose
// source has changed: go test would run the old kernel without a word.
var guardKernels = sync.OnceValue(func() error {
	launch.WatchTasks()
	var packages []string
	for _, k := range launch.Kernels() {
		if k.Package != "" && !slices.Contains(packages, k.Package) {
			packages = append(packages, k.Package)
		}
	}
	return kernelsource.Check(packageDir, packages)
})
