package abi

import (
	"fmt"
	"math"
	"math/bits"
	"os"
	"strings"
	"unsafe"

	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/kernel/internal/cpupath"
)

// Sections are the definitions in a package's generated C, by name.
type Sections map[string]string

// Split cuts generated C at the lines "//// name".
func Split(text string) Sections {
	sections := Sections{}
	for part := range strings.SplitSeq(text, "\n//// ") {
		name, _, _ := strings.Cut(part, "\n")
		sections[strings.TrimSpace(name)] = part[len(name):]
	}
	return sections
}

// Unit joins the sections with the given names, which spaces separate.
func (s Sections) Unit(names string) string {
	var unit strings.Builder
	for name := range strings.FieldsSeq(names) {
		unit.WriteString(s[name])
	}
	return unit.String()
}

// SetSpace sets the index space, and reports whether it is a possible one.
func (h *Header) SetSpace(nx, ny int) bool {
	h.NX, h.NY = int64(nx), int64(ny)
	over, indices := bits.Mul64(uint64(nx), uint64(ny))
	return nx >= 0 && ny >= 0 && over == 0 && indices <= launch.MaxIndices
}

// SpaceError explains a refusal by SetSpace.
func (k *Kernel[B]) SpaceError(nx, ny int) error {
	return fmt.Errorf("kernel %s: the index space %d by %d is negative or over 2^48", k.kernel.Name, nx, ny)
}

// Fault is the fault word for a failure at Spec.Faults[site].
func Fault(site uint64, flat int64) uint64 { return (site+1)<<48 | uint64(flat) }

// Fail is Fault for a site whose message mentions an index and a length.
func Fail(r *Record, site uint64, flat, index, length int64) uint64 {
	r.Index, r.Length = index, length
	return Fault(site, flat)
}

// Printf records a call of Spec.Prints[site], if there is room.
func Printf(r *Record, site uint64, flat, step, thread int64, values ...uint64) {
	start := r.Printed
	r.Printed += uint64(2 + len(values))
	if r.Printed <= launch.PrintWords {
		words := (*launch.Record)(r).Log()[start:]
		words[0], words[1] = site<<48|uint64(flat), uint64(step)<<32|uint64(uint32(thread))
		copy(words[2:], values)
	}
}

// Rows is the header's NY for a launch of three dimensions. It is -1 for sizes that no launch can have.
func Rows(ny, nz int) int {
	over, rows := bits.Mul64(uint64(ny), uint64(nz))
	if ny < 0 || nz < 0 || over != 0 || rows > launch.MaxIndices {
		return -1
	}
	return int(rows)
}

// Part returns the flat indices to run, in a launch of n.
func (r *Record) Part(n int64) (from, to int64) {
	if r.To == 0 {
		return 0, n
	}
	return r.From, r.To
}

// Record returns the record of a task.
func (h *Header) Record() *Record { return at[Record](h.Fault) }

// Report hands a fault word to the runtime, unless it is zero.
func (h *Header) Report(word uint64) {
	if word != 0 {
		*at[uint64](h.Fault) = word
	}
}

// at points at memory that the runtime keeps alive and in place.
func at[T any](addr uint64) *T { return *(**T)(unsafe.Pointer(&addr)) }

// View returns the elements of a span in host memory.
func View[T any](s Span) []T { return unsafe.Slice(at[T](s.Addr), s.Len) }

// Recast views a slice as one of another type with the same layout.
func Recast[To, From any](s []From) []To {
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), len(s))
}

// Saturate converts to an integer, giving the nearest for a value out of range
// and 0 for NaN. Go leaves these to the processor.
func Saturate[I int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64, F float32 | float64](x F) I {
	low, high := I(0), ^I(0)
	if high < 0 {
		low = I(1) << (8*unsafe.Sizeof(low) - 1)
		high = ^low
	}
	switch {
	case x >= 2*F(high/2+1):
		return high
	case x > F(low):
		return I(x)
	case x <= F(low):
		return low
	}
	return 0
}

// MulHigh is the upper half of x times y.
func MulHigh(x, y uint64) uint64 {
	high, _ := bits.Mul64(x, y)
	return high
}

// Declined is the fault word with which the bridge to C leaves a launch to the Go copy.
const Declined uint64 = math.MaxUint64

// Native says whether a package's C code may run.
type Native struct{ exact bool }

// smallest is a variable so that Trust computes with it at run time.
var smallest = math.SmallestNonzeroFloat64

// Trust runs a package's self-test, which finds a C compiler that does not keep
// to IEEE arithmetic. If it fails, the package's kernels run as Go.
func Trust(pkg string, exact func(wide int32) bool) Native {
	if smallest*2 == 0 {
		fmt.Fprintln(os.Stderr, "athrun: this process flushes tiny numbers to zero, so kernels cannot give exact results: link it without -ffast-math and -Ofast")
		os.Exit(2)
	}
	if cpupath.Best < cpupath.Narrow {
		return Native{}
	}
	n := Native{exact(int32(cpupath.Best - cpupath.Narrow))}
	if !n.exact {
		fmt.Fprintf(os.Stderr, "athrun: the C compiler or its flags change floating-point results, so the kernels of %s run as slower Go: take -ffast-math and the like out of CGO_CFLAGS\n", pkg)
	}
	return n
}

// Use reports whether to call the C code, and whether with wide vectors.
func (n Native) Use() (wide int32, ok bool) {
	wide = int32(cpupath.Current() - cpupath.Narrow)
	return wide, n.exact && wide >= 0
}
