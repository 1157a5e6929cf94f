// CUB's scan, compaction and sort, as baselines for package reduce. Each call is waited for, and its
// data and work space are already on the device.
//
//   nvcc -O3 -arch=native -std=c++20 primitives.cu -o primitives && ./primitives
//
// A line has the operation, the elements, the median time in ns and a checksum of the result.
#include <thrust/iterator/counting_iterator.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <vector>

#define CHECK(call)                                                 \
  if (cudaError_t e = (call); e != cudaSuccess) {                   \
    std::fprintf(stderr, "%s: %s\n", #call, cudaGetErrorString(e)); \
    std::exit(1);                                                   \
  }

// scramble is the one in kernel/reduce/bench_test.go.
__device__ unsigned scramble(unsigned i) {
  unsigned long long x = (i + 1ULL) * 0x9e3779b97f4a7c15;
  return (x ^ x >> 32) * 0xd6e8feb86659fd93 >> 32;
}

__global__ void fill(int n, unsigned* keys, int* indices, int* counts, bool* keep) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) keys[i] = scramble(i), indices[i] = i, counts[i] = keys[i] % 16, keep[i] = keys[i] % 2;
}

template <class T>
T* allocate(size_t n) {
  T* p;
  CHECK(cudaMalloc(&p, n * sizeof(T)));
  return p;
}

template <class Call>
void measure(const char* name, int n, int* result, int length, cudaStream_t stream, Call call) {
  size_t bytes = 0;
  CHECK(call(nullptr, bytes));
  void* work = allocate<char>(bytes);
  CHECK(cudaMemsetAsync(result, 0, 4 * size_t(length), stream));
  std::vector<double> times(201);
  for (double& time : times) {
    const auto begin = std::chrono::steady_clock::now();
    CHECK(call(work, bytes));
    CHECK(cudaStreamSynchronize(stream));
    time = std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - begin).count();
  }
  std::sort(times.begin(), times.end());
  std::vector<unsigned> values(length);
  CHECK(cudaMemcpy(values.data(), result, 4 * size_t(length), cudaMemcpyDeviceToHost));
  unsigned checksum = 0;
  for (unsigned value : values) checksum = checksum * 31 + value;
  std::printf("%s %d %.0f %u\n", name, n, times[times.size() / 2], checksum);
  CHECK(cudaFree(work));
}

int main() {
  constexpr int kMost = 32'000'000;
  cudaStream_t stream;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  unsigned *keys = allocate<unsigned>(kMost + 1), *sorted = allocate<unsigned>(kMost);
  int *indices = allocate<int>(kMost + 1), *counts = allocate<int>(kMost + 1), *result = allocate<int>(kMost + 1), *kept = allocate<int>(1);
  bool* keep = allocate<bool>(kMost + 1);
  fill<<<kMost / 256 + 1, 256, 0, stream>>>(kMost + 1, keys, indices, counts, keep);
  for (int n : {1'000'000, kMost}) {
    measure("scan", n, result, n + 1, stream, [&](void* work, size_t& bytes) {
      return cub::DeviceScan::ExclusiveSum(work, bytes, counts, result, n + 1, stream);
    });
    // Unlike reduce.Compact, this leaves the rest of the result as it was.
    measure("compact", n, result, n, stream, [&](void* work, size_t& bytes) {
      return cub::DeviceSelect::Flagged(work, bytes, thrust::counting_iterator<int>(0), keep, result, kept, n, stream);
    });
    measure("sort", n, result, n, stream, [&](void* work, size_t& bytes) {
      return cub::DeviceRadixSort::SortPairs(work, bytes, keys, sorted, indices, result, n, 0, 32, stream);
    });
  }
}
