// Times the hand-written kernels, and a copy, at the sizes of the Go benchmark. It prints a line
// "name nanoseconds checksum" for each: the median of some launches, each waited for, at the best
// block size, and the sum of the bits of the first 2^20 floats of the result.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

#include "arithmetic.h"

#define INDEX const unsigned i = blockIdx.x * blockDim.x + threadIdx.x; if (i >= n) return
typedef const float *__restrict__ input;

__global__ void fill(unsigned n, float *out, float low, float high) {
  INDEX;
  out[i] = low + (high - low) * ((i * 2654435761u) >> 8) * 0x1p-24f;
}

__global__ void multiply(unsigned n, float4 *__restrict__ out, const float4 *__restrict__ in, float by) {
  INDEX;
  const float4 v = in[i];
  out[i] = make_float4(v.x * by, v.y * by, v.z * by, v.w * by);
}

__global__ void polynomial(unsigned n, float4 *__restrict__ out, const float4 *__restrict__ in, coefficients c) {
  INDEX;
  const float4 v = in[i];
  out[i] = make_float4(polynomial_at(v.x, &c), polynomial_at(v.y, &c), polynomial_at(v.z, &c), polynomial_at(v.w, &c));
}

__global__ void pair_mass(unsigned n, float *__restrict__ out, input pt1, input eta1, input phi1, input pt2, input eta2, input phi2) {
  INDEX;
  out[i] = mass_of(muon(pt1[i], eta1[i], phi1[i]), muon(pt2[i], eta2[i], phi2[i]));
}

__global__ void kalman(unsigned n, track *__restrict__ out, const track *__restrict__ in, input measured, projection h, float variance) {
  INDEX;
  out[i] = updated(in[i], measured[i], &h, variance);
}

static void check(cudaError_t status) {
  if (status != cudaSuccess) {
    fprintf(stderr, "%s\n", cudaGetErrorString(status));
    exit(1);
  }
}

static float *filled(unsigned n, float low, float high) {
  float *p;
  check(cudaMalloc(&p, n * sizeof(float)));
  fill<<<n / 256, 256>>>(n, p, low, high);
  return p;
}

template <class Launch> static void report(const char *name, const float *out, Launch launch, unsigned words = 1 << 20) {
  double best = 1e99;
  for (unsigned block : {128, 256, 512}) {
    std::vector<double> times;
    for (int i = 0; i < 41; i++) {
      const auto start = std::chrono::steady_clock::now();
      launch(block);
      check(cudaDeviceSynchronize());
      times.push_back(std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count());
    }
    check(cudaGetLastError());
    std::sort(times.begin(), times.end());
    best = std::min(best, times[times.size() / 2]);
  }
  std::vector<unsigned> bits(words);
  check(cudaMemcpy(bits.data(), out, bits.size() * sizeof(unsigned), cudaMemcpyDeviceToHost));
  printf("%s %.0f %u\n", name, best, std::accumulate(bits.begin(), bits.end(), 0u));
}

#ifdef GROUPS
#include "groups.h"
#else
int main() {
  const unsigned floats = 1 << 28, pairs = 1 << 26, tracks = 1 << 23;
  float *out = filled(floats, 0, 0), *in = filled(floats, -1, 1), *m[6];
  for (int i = 0; i < 6; i++) m[i] = (i % 3 ? filled(pairs + 1536, -3, 3) : filled(pairs + 1536, 5, 100)) + 256 * i;
  float *states = filled(20 * tracks, 0.5, 1);
  const coefficients c = {{1, -2, 3, -4, 5, -6, 7, -8, 9, -10, 11, -12}};

  report("copy", out, [&](unsigned) { check(cudaMemcpyAsync(out, in, floats * sizeof(float), cudaMemcpyDeviceToDevice)); });
  report("multiply", out, [&](unsigned b) { multiply<<<floats / 4 / b, b>>>(floats / 4, (float4 *)out, (float4 *)in, 1.23f); });
  report("polynomial", out, [&](unsigned b) { polynomial<<<floats / 4 / b, b>>>(floats / 4, (float4 *)out, (float4 *)in, c); });
  report("pairMass", out, [&](unsigned b) { pair_mass<<<pairs / b, b>>>(pairs, out, m[0], m[1], m[2], m[3], m[4], m[5]); });
  report("kalman", out, [&](unsigned b) { kalman<<<tracks / b, b>>>(tracks, (track *)out, (track *)states, in, {{1, 0.5f, 0.25f, 2}}, 0.01f); });
}
#endif
