// Package gemm multiplies matrices that lie in host memory and may be larger than the GPU, and
// reports each tile of the result while later ones are still being computed.
//
// Tiles are multiplied by cuBLAS on a GPU and by gonum on the CPU, through the same pipeline. Unlike
// kernels, the two agree within rounding and not to the bit; so do different tile sizes and stream
// counts.
//
// # Matrices
//
// float32 is computed in full precision, not in TF32. For matrices stored by columns, exchange A with B and Rows with
// Cols. Any dimension may be 0; an empty C has no tiles. A, B and C may be blocks of one matrix.
//
// Memory from [device.AllocPinned] on the same device is copied directly, which is fastest; the device's PinnedMemory
// limits it to 16 GiB by default. Any other goes through 128 MiB of pinned buffers, filled by several cores in stream
// callbacks.
//
// # Tiles
//
// By default a tile of C has a quarter of its edge, between 256 and 5,120. TileDepth is up to 7,168 for the largest
// tiles on a GPU, and more for smaller ones. All are less if the budget is tight. A GPU has one stream for
// arithmetic, which one kernel fills, and the CPU up to 8. Four more do the copies.
//
// The default tiles of C depend on its shape, the element size and the budget, and not on the inner dimension or the
// kind of device. If budgets may differ between the ranks of a reduction, or if you set TileDepth, give every rank
// the same TileRows and TileCols.
//
// A callback cannot use its own Multiplier; that is an error. However a product ends, the Multiplier is ready for
// another unless the device has failed.
//
// # Memory
//
// The budget goes first to one tile each of A, B and C; if those do not fit, the error says how much they need and
// wraps [device.ErrOutOfMemory]. Next come spare tiles, which let copies overlap with arithmetic, then the tiles of A
// that serve a whole row of C, then as much of B as fits. If the device has less free than the budget, fewer tiles
// are kept, and their sizes stay the same. The pool rounds a block up to a quarter of a power of two, so up to a
// fifth of a budget can go unused.
//
// With room for B and one row of A's tiles, every element crosses the bus once. If one row of A's tiles does not fit,
// both operands are copied for each tile, and the bus limits the speed. Larger TileRows and TileCols then help.
package gemm
