// Package mathcheck holds a kernel for each function of kmath, for the test
// that compares its bits in every form.
package mathcheck

import "github.com/athrun/athrun/kernel/kmath"

//athrun:kernel
func sqrt32(i int, out, x, _ []float32) { out[i] = kmath.Sqrt(x[i]) }

//athrun:kernel
func abs32(i int, out, x, _ []float32) { out[i] = kmath.Abs(x[i]) }

//athrun:kernel
func floor32(i int, out, x, _ []float32) { out[i] = kmath.Floor(x[i]) }

//athrun:kernel
func exp32(i int, out, x, _ []float32) { out[i] = kmath.Exp(x[i]) }

//athrun:kernel
func log32(i int, out, x, _ []float32) { out[i] = kmath.Log(x[i]) }

//athrun:kernel
func sin32(i int, out, x, _ []float32) { out[i] = kmath.Sin(x[i]) }

//athrun:kernel
func cos32(i int, out, x, _ []float32) { out[i] = kmath.Cos(x[i]) }

//athrun:kernel
func tan32(i int, out, x, _ []float32) { out[i] = kmath.Tan(x[i]) }

//athrun:kernel
func sinh32(i int, out, x, _ []float32) { out[i] = kmath.Sinh(x[i]) }

//athrun:kernel
func cosh32(i int, out, x, _ []float32) { out[i] = kmath.Cosh(x[i]) }

//athrun:kernel
func tanh32(i int, out, x, _ []float32) { out[i] = kmath.Tanh(x[i]) }

//athrun:kernel
func asinh32(i int, out, x, _ []float32) { out[i] = kmath.Asinh(x[i]) }

//athrun:kernel
func acos32(i int, out, x, _ []float32) { out[i] = kmath.Acos(x[i]) }

//athrun:kernel
func pow32(i int, out, x, y []float32) { out[i] = kmath.Pow(x[i], y[i]) }

//athrun:kernel
func arctan32(i int, out, x, y []float32) { out[i] = kmath.Atan2(x[i], y[i]) }

//athrun:kernel
func hypot32(i int, out, x, y []float32) { out[i] = kmath.Hypot(x[i], y[i]) }

//athrun:kernel
func sqrt64(i int, out, x, _ []float64) { out[i] = kmath.Sqrt(x[i]) }

//athrun:kernel
func abs64(i int, out, x, _ []float64) { out[i] = kmath.Abs(x[i]) }

//athrun:kernel
func floor64(i int, out, x, _ []float64) { out[i] = kmath.Floor(x[i]) }

//athrun:kernel
func exp64(i int, out, x, _ []float64) { out[i] = kmath.Exp(x[i]) }

//athrun:kernel
func log64(i int, out, x, _ []float64) { out[i] = kmath.Log(x[i]) }

//athrun:kernel
func sin64(i int, out, x, _ []float64) { out[i] = kmath.Sin(x[i]) }

//athrun:kernel
func cos64(i int, out, x, _ []float64) { out[i] = kmath.Cos(x[i]) }

//athrun:kernel
func tan64(i int, out, x, _ []float64) { out[i] = kmath.Tan(x[i]) }

//athrun:kernel
func sinh64(i int, out, x, _ []float64) { out[i] = kmath.Sinh(x[i]) }

//athrun:kernel
func cosh64(i int, out, x, _ []float64) { out[i] = kmath.Cosh(x[i]) }

//athrun:kernel
func tanh64(i int, out, x, _ []float64) { out[i] = kmath.Tanh(x[i]) }

//athrun:kernel
func asinh64(i int, out, x, _ []float64) { out[i] = kmath.Asinh(x[i]) }

//athrun:kernel
func acos64(i int, out, x, _ []float64) { out[i] = kmath.Acos(x[i]) }

//athrun:kernel
func pow64(i int, out, x, y []float64) { out[i] = kmath.Pow(x[i], y[i]) }

//athrun:kernel
func arctan64(i int, out, x, y []float64) { out[i] = kmath.Atan2(x[i], y[i]) }

//athrun:kernel
func hypot64(i int, out, x, y []float64) { out[i] = kmath.Hypot(x[i], y[i]) }
