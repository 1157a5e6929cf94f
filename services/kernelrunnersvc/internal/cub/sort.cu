#include <cub/device/device_radix_sort.cuh>

// Without temporary storage, sort_keys only says how much it needs.
extern "C" int sort_keys(void* temporary, size_t* bytes, const long long* in, long long* out, int n, cudaStream_t stream) {
  return cub::DeviceRadixSort::SortKeys(temporary, *bytes, in, out, n, 0, 64, stream);
}
