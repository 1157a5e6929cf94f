// Package cpupath holds the process-wide choice among the forms in which a
// generated kernel can run on the CPU. All give the same bits.
package cpupath

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sys/cpu"
)

// Path is a form of a kernel.
type Path int32

// The paths, from the slowest to the fastest.
const (
	Check  Path = iota // the Go copy, watching for indices that touch each other's elements
	Go                 // the Go copy
	Narrow             // C: for AVX2, or for the baseline of other processors
	Wide               // C for AVX-512
)

// Variable is the environment variable that names the fastest path allowed.
const Variable = "ATHRUN_KERNELS"

var names = []string{"check", "go", "narrow", "wide"}

func (p Path) String() string { return names[p] }

// Best is the fastest path that this processor has.
var Best = func() Path {
	switch x := cpu.X86; {
	case runtime.GOARCH != "amd64":
		return Narrow
	case !x.HasAVX2 || !x.HasFMA || !x.HasBMI1 || !x.HasBMI2 || !x.HasPOPCNT:
		return Go
	case x.HasAVX512F && x.HasAVX512DQ && x.HasAVX512VL && x.HasAVX512BW:
		return Wide
	}
	return Narrow
}()

var current atomic.Int32

func init() {
	Set(Best)
	if name := os.Getenv(Variable); slices.Contains(names, name) {
		Set(Path(slices.Index(names, name)))
	} else if name != "" {
		// Going on would let a user believe that a job had been checked.
		fmt.Fprintf(os.Stderr, "%s=%s: write one of %v\n", Variable, name, names)
		os.Exit(2)
	}
}

// Current is the path that kernels take.
func Current() Path { return Path(current.Load()) }

// Set chooses a path, or Best if that is slower, and returns the former choice.
func Set(p Path) Path { return Path(current.Swap(int32(min(p, Best)))) }
