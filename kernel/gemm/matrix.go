package gemm

import (
	"fmt"
	"unsafe"

	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/blas/cblas128"
	"gonum.org/v1/gonum/blas/cblas64"

	"github.com/athrun/athrun/internal/device/gpu"
)

// Number is the type of a matrix's elements.
type Number interface {
	float32 | float64 | complex64 | complex128
}

// Matrix is stored by rows, as gonum's are: element (i, j) is Data[i*Stride+j].
type Matrix[T Number] struct {
	Rows, Cols int
	// Stride is the leading dimension, at least Cols.
	Stride int
	Data   []T
}

// Float32 views a gonum matrix, without copying it.
func Float32(g blas32.General) Matrix[float32] { return Matrix[float32](g) }

// Float64 views a gonum matrix, such as the RawMatrix of a mat.Dense, without copying it.
func Float64(g blas64.General) Matrix[float64] {
	return Matrix[float64]{g.Rows, g.Cols, g.Stride, g.Data}
}

// Complex64 views a gonum matrix, without copying it.
func Complex64(g cblas64.General) Matrix[complex64] { return Matrix[complex64](g) }

// Complex128 views a gonum matrix, such as the RawCMatrix of a mat.CDense, without copying it.
func Complex128(g cblas128.General) Matrix[complex128] { return Matrix[complex128](g) }

// Row returns the elements of row i.
func (m Matrix[T]) Row(i int) []T {
	if m.Cols == 0 {
		return nil
	}
	return m.Data[i*m.Stride:][:m.Cols:m.Cols]
}

func (m Matrix[T]) empty() bool { return m.Rows == 0 || m.Cols == 0 }

// part views a block that is not empty.
func (m Matrix[T]) part(row, col, rows, cols int) Matrix[T] {
	n := (rows-1)*m.Stride + cols
	return Matrix[T]{rows, cols, m.Stride, m.Data[row*m.Stride+col:][:n:n]}
}

func (m Matrix[T]) check(name string) error {
	switch {
	case m.Rows < 0 || m.Cols < 0:
		return fmt.Errorf("%s is %d×%d; dimensions cannot be negative", name, m.Rows, m.Cols)
	case m.empty():
		return nil
	case m.Stride < m.Cols:
		return fmt.Errorf("the Stride of %s is %d, less than its %d columns", name, m.Stride, m.Cols)
	case len(m.Data) < m.Cols || (len(m.Data)-m.Cols)/m.Stride < m.Rows-1:
		return fmt.Errorf("the Data of %s has %d elements, too few for %d×%d with a Stride of %d", name, len(m.Data), m.Rows, m.Cols, m.Stride)
	}
	return nil
}

func (m Matrix[T]) region() region {
	if m.empty() {
		return region{}
	}
	data, size := unsafe.Pointer(unsafe.SliceData(m.Data)), sizeOf[T]()
	r := region{addr: gpu.Addr(uintptr(data)), keep: data, rows: int64(m.Rows), width: int64(m.Cols) * size, pitch: int64(m.Stride) * size}
	if m.Rows == 1 {
		r.pitch = r.width // nothing bounds the Stride of a single row
	}
	return r
}

func sizeOf[T Number]() int64 { return int64(unsafe.Sizeof(*new(T))) }

// region is a matrix as the copy engines see it: rows of width bytes, pitch bytes apart.
type region struct {
	addr               gpu.Addr
	rows, width, pitch int64
	keep               unsafe.Pointer // the Go memory that addr points into
}

func (r region) row(i int64) gpu.Addr { return r.addr + gpu.Addr(i*r.pitch) }

// extent is the distance from the first byte to beyond the last.
func (r region) extent() int64 { return (r.rows-1)*r.pitch + r.width }

// overlaps is exact, since blocks of one larger matrix interleave without sharing an element.
func (r region) overlaps(other region) bool {
	if r.rows == 0 || other.rows == 0 || r.addr >= other.addr+gpu.Addr(other.extent()) || other.addr >= r.addr+gpu.Addr(r.extent()) {
		return false
	}
	for i := range r.rows {
		from := int64(r.row(i) - other.addr)
		var first int64 // of the other's rows that end after from
		if from >= other.width {
			first = (from-other.width)/other.pitch + 1
		}
		if first < other.rows && first*other.pitch < from+r.width {
			return true
		}
	}
	return false
}
