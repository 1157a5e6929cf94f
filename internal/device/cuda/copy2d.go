//go:build cuda

package cuda

/*
#include <cuda.h>
#include <stdint.h>

static int athrun_copy2d(uintptr_t stream, uint64_t dst, size_t dst_pitch, uint64_t src, size_t src_pitch,
                         size_t bytes, size_t rows) {
  if (rows == 1 || (dst_pitch == bytes && src_pitch == bytes))
    return cuMemcpyAsync(dst, src, rows * bytes, (CUstream)stream);
  if (dst_pitch > INT32_MAX || src_pitch > INT32_MAX) {  // beyond CU_DEVICE_ATTRIBUTE_MAX_PITCH
    CUresult status = CUDA_SUCCESS;
    for (size_t row = 0; row < rows && !status; row++)
      status = cuMemcpyAsync(dst + row * dst_pitch, src + row * src_pitch, bytes, (CUstream)stream);
    return status;
  }
  CUDA_MEMCPY2D copy = {
      .dstMemoryType = CU_MEMORYTYPE_UNIFIED, .dstDevice = dst, .dstPitch = dst_pitch,
      .srcMemoryType = CU_MEMORYTYPE_UNIFIED, .srcDevice = src, .srcPitch = src_pitch,
      .WidthInBytes = bytes, .Height = rows};
  return cuMemcpy2DAsync(&copy, (CUstream)stream);
}
*/
import "C"

import (
	"gorgonia.org/cu"

	"github.com/athrun/athrun/internal/device/gpu"
)

// copy2D stands in for cu.Memcpy2DAsync, which dereferences nil unless both ends are CUDA arrays.
func copy2D(stream cu.Stream, op *gpu.Op) error {
	return status("copying", C.athrun_copy2d(handleOf(stream), C.uint64_t(op.Dst), C.size_t(op.DstPitch),
		C.uint64_t(op.Src), C.size_t(op.SrcPitch), C.size_t(op.Bytes), C.size_t(op.Rows)))
}
