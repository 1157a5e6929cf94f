// Package gemm multiplies matrices that lie in host memory and may be larger than the GPU, and
// reports each tile of the result while later ones are still being computed.
//
// Tiles are multiplied by cuBLAS on a GPU and by gonum on the CPU, through the same pipeline. Unlike
// kernels, the two agree within rounding and not to the bit; so do different tile sizes and stream
// counts.
package gemm
