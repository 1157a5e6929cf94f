package gemm

import (
	"unsafe"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/blas/cblas128"
	"gonum.org/v1/gonum/blas/cblas64"

	"github.com/athrun/athrun/internal/device/gpu"
)

// hostBLAS multiplies the host device's tiles with whichever implementation gonum is set to use.
type hostBLAS struct{}

func (hostBLAS) Gemm(_ uintptr, g *gpu.Gemm) error {
	switch g.Scalar {
	case gpu.Float32:
		callGonum(blas32.Implementation().Sgemm, g, float32(real(g.Alpha)), float32(real(g.Beta)))
	case gpu.Float64:
		callGonum(blas64.Implementation().Dgemm, g, real(g.Alpha), real(g.Beta))
	case gpu.Complex64:
		callGonum(cblas64.Implementation().Cgemm, g, complex64(g.Alpha), complex64(g.Beta))
	case gpu.Complex128:
		callGonum(cblas128.Implementation().Zgemm, g, g.Alpha, g.Beta)
	}
	return nil
}

func (hostBLAS) Close() error { return nil }

type gonumGemm[T Number] func(tA, tB blas.Transpose, m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int)

func callGonum[T Number](gemm gonumGemm[T], g *gpu.Gemm, alpha, beta T) {
	elements := func(addr gpu.Addr, trans blas.Transpose, rows, cols, stride int) []T {
		rows, cols = oriented(trans, rows, cols)
		return unsafe.Slice((*T)(unsafe.Pointer(&addr.Bytes(1)[0])), (rows-1)*stride+cols)
	}
	tA, tB := blas.Transpose(g.TransA), blas.Transpose(g.TransB)
	gemm(tA, tB, g.M, g.N, g.K, alpha, elements(g.A, tA, g.M, g.K, g.StrideA), g.StrideA,
		elements(g.B, tB, g.K, g.N, g.StrideB), g.StrideB, beta, elements(g.C, blas.NoTrans, g.M, g.N, g.StrideC), g.StrideC)
}

// widen returns a scalar in the form that gpu.Gemm has, which loses nothing.
func widen[T Number](x T) (complex128, gpu.Scalar) {
	switch x := any(x).(type) {
	case float32:
		return complex(float64(x), 0), gpu.Float32
	case float64:
		return complex(x, 0), gpu.Float64
	case complex64:
		return complex128(x), gpu.Complex64
	}
	return any(x).(complex128), gpu.Complex128
}
