package gpu

// BLASDriver is a driver whose device comes with a library of matrix routines.
type BLASDriver interface {
	// NewBLAS loads the library if need be. Each stream needs a BLAS of its own.
	NewBLAS() (BLAS, error)
}

// BLAS multiplies matrices in device memory.
type BLAS interface {
	// Gemm enqueues a product. It is called from an OpNative, whose stream it takes.
	Gemm(stream uintptr, g *Gemm) error
	Close() error
}

// Scalar is the type of a matrix's elements.
type Scalar uint8

// The element types.
const (
	Float32 Scalar = iota
	Float64
	Complex64
	Complex128
)

// Gemm is C = Alpha·op(A)·op(B) + Beta·C for matrices stored by rows, where C is M×N.
type Gemm struct {
	Scalar                    Scalar
	TransA, TransB            byte // 'N', 'T' or 'C'
	M, N, K                   int
	Alpha, Beta               complex128
	A, B, C                   Addr
	StrideA, StrideB, StrideC int // in elements
}
