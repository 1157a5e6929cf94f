// The kernels that use shared memory and warps, for timing.cu with -DGROUPS.

template <int threads> __global__ void histogram(unsigned n, int *counts, input values) {
  __shared__ int mine[256];
  for (unsigned bin = threadIdx.x; bin < 256; bin += blockDim.x) mine[bin] = 0;
  __syncthreads();
  const int from = blockIdx.x << 14, to = min(from + (1 << 14), (int)n);
#pragma unroll 4
  for (int k = from + (int)threadIdx.x; k < to; k += threads) {
    const int bin = (values[k] + 1) * 128;
    if (bin >= 0 && bin < 256) atomicAdd(&mine[bin], 1);
  }
  __syncthreads();
  for (unsigned bin = threadIdx.x; bin < 256; bin += blockDim.x) atomicAdd(&counts[bin], mine[bin]);
}

template <int rows> __global__ void transpose(float *__restrict__ out, input in, int width, int height) {
  __shared__ float tile[32][33];
  int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
#pragma unroll
  for (int j = 0; j < 32; j += rows)
    if (x < width && y + j < height) tile[threadIdx.y + j][threadIdx.x] = in[(y + j) * width + x];
  __syncthreads();
  x = blockIdx.x * 32 + threadIdx.y, y = blockIdx.y * 32 + threadIdx.x;
#pragma unroll
  for (int j = 0; j < 32; j += rows)
    if (x + j < width && y < height) out[(x + j) * height + y] = tile[threadIdx.x][threadIdx.y + j];
}

__device__ float warp_sum(float v) {
  for (int half = 16; half > 0; half /= 2) v += __shfl_xor_sync(~0u, v, half);
  return v;
}

__global__ void fit(unsigned tracks, float4 *__restrict__ lines, input x, input y, const int *__restrict__ offsets) {
  const unsigned track = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
  if (track >= tracks) return;
  const int from = offsets[track], to = offsets[track + 1];
  float intercept = 0, slope = 0, chi2, s;
  for (int round = 0; round < 3; round++) {
    float w = 0, wx = 0, wy = 0, wxx = 0, wxy = 0, c = 0;
    for (int k = from + lane; k < to; k += 32) {
      const float miss = y[k] - intercept - slope * x[k], weight = 1 / (1 + miss * miss);
      w += weight, wx += weight * x[k], wy += weight * y[k];
      wxx += weight * x[k] * x[k], wxy += weight * x[k] * y[k], c += weight * miss * miss;
    }
    s = warp_sum(w);
    const float sx = warp_sum(wx), sy = warp_sum(wy), sxx = warp_sum(wxx), sxy = warp_sum(wxy);
    slope = (s * sxy - sx * sy) / (s * sxx - sx * sx);
    intercept = (sy - slope * sx) / s, chi2 = warp_sum(c);
  }
  if (lane == 0) lines[track] = make_float4(intercept, slope, chi2, s);
}

int main() {
  const unsigned side = 1 << 13, floats = side * side * 2, tracks = 1 << 20;
  float *out = filled(floats, 0, 0), *in = filled(floats, -1, 1), *y = filled(floats, 0, 3);
  std::vector<int> offsets(tracks + 1);
  for (unsigned i = 0; i < tracks; i++) offsets[i + 1] = offsets[i] + 20 + i * 7 % 61;
  int *starts, *counts;
  check(cudaMalloc(&starts, offsets.size() * sizeof(int)));
  check(cudaMemcpy(starts, offsets.data(), offsets.size() * sizeof(int), cudaMemcpyHostToDevice));
  check(cudaMalloc(&counts, 256 * sizeof(int)));

  report("histogram", out, [&](unsigned b) {
    const auto kernel = b == 128 ? histogram<128> : b == 256 ? histogram<256> : histogram<512>;
    kernel<<<floats >> 14, b>>>(floats, counts, in);
  }, 0);
  report("transpose", out, [&](unsigned b) {
    const auto kernel = b == 128 ? transpose<4> : b == 256 ? transpose<8> : transpose<16>;
    kernel<<<dim3(2 * side / 32, side / 32), dim3(32, b / 32)>>>(out, in, 2 * side, side);
  });
  report("fit", out, [&](unsigned b) { fit<<<tracks * 32 / b, b>>>(tracks, (float4 *)out, in, y, starts); });
}
