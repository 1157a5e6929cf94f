// Sums an array of fills exactly. summary.go describes the result, and sumkernel.go has the same in Go.
constexpr int kThreads = 256, kTile = 512, kFewWords = 1 << 14;
constexpr int kLimbs = 67, kSumWords = kLimbs + 1, kSharedCounts = 4096, kMaxMoments = 5;

struct EqualBins {
  double low, high;
  i64 bins;
};

struct Args : Header {
  Span summary, columns[3], keep, edges[2], work;
  NumberType types[3];
  EqualBins axes[2];
  i64 moments, sums, counts;

  INLINE bool few_words() const { return summary.len <= kFewWords; }
  INLINE u64* sum(i64 i) const { return work.as<u64>() + i * kSumWords; }
};

INLINE double element(Span s, NumberType t, i64 i) {
  if (s.len == 0) return 1;
  if (t.kind == kFloat) return t.bytes == 4 ? s.as<float>()[i] : s.as<double>()[i];
  const u64 raw = t.bytes == 4 ? s.as<u32>()[i] : t.bytes == 8 ? s.as<u64>()[i] : t.bytes == 2 ? s.as<u16>()[i] : s.as<u8>()[i];
  const int unused = 64 - 8 * t.bytes;
  return t.kind == kSigned ? double(i64(raw << unused) >> unused) : double(raw);
}

// find_bin follows findBin and package binning, operation by operation.
INLINE int find_bin(EqualBins axis, Span edges, double x) {
  const int bins = axis.bins;
  if (x < axis.low) return 0;
  if (!(x < axis.high)) return bins + 1;
  if (edges.len) {
    int low = 1, high = bins;
    while (low < high) {
      const int middle = (low + high) / 2;
      if (edges.as<double>()[middle] > x) high = middle;
      else low = middle + 1;
    }
    return low;
  }
  const double width = (axis.high - axis.low) / bins, quotient = (x - axis.low) / width;
  const int edge = quotient < bins ? int(quotient) : bins;
  if (x < axis.low + edge * width) return edge;
  if (x < axis.low + (edge + 1) * width) return edge + 1;
  return min(edge + 2, bins + 1);
}

__device__ __noinline__ void add_to_limbs(u64* sum, double x) {
  const u64 raw = __double_as_longlong(x);
  u32 exponent = raw >> 52 & 0x7ff;
  u64 mantissa = raw & ((1ULL << 52) - 1);
  if (exponent == 0x7ff) {
    atomicOr(sum + kLimbs, mantissa ? 3 : 1 << (raw >> 63));
    return;
  }
  if (exponent > 0) {
    exponent--;
    mantissa |= 1ULL << 52;
  }
  const u64 rest = mantissa >> (32 - exponent % 32);
  const u64 pieces[3] = {u32(mantissa << exponent % 32), u32(rest), rest >> 32};
  UNROLL for (int k = 0; k < 3; k++)
    if (pieces[k]) atomicAdd(sum + exponent / 32 + k, raw >> 63 ? -pieces[k] : pieces[k]);
}

// Every fill adds to the moments, so a thread keeps its share of one in registers, as three floats whose
// additions lose nothing. What they cannot hold goes to the limbs.
struct Share {
  double terms[3];

  INLINE void add(u64* sum, double x) {
    if (fabs(x) < 0x1p900) {
      UNROLL for (int k = 0; k < 3; k++) {
        const double rounded = terms[k] + x, from_x = rounded - terms[k];
        x = (terms[k] - (rounded - from_x)) + (x - from_x);
        terms[k] = rounded;
      }
    }
    if (x != 0) add_to_limbs(sum, x);
  }

  // hand_in gathers the shares of a whole warp into the limbs.
  INLINE void hand_in(u64* sum) {
    for (int by = 16; by > 0; by /= 2) {
      double other[3];
      UNROLL for (int k = 0; k < 3; k++) other[k] = __shfl_xor_sync(kAllLanes, terms[k], by);
      UNROLL for (int k = 0; k < 3; k++) if (lane() < by && other[k] != 0) add(sum, other[k]);
    }
    UNROLL for (int k = 0; k < 3; k++) if (lane() == 0 && terms[k] != 0) add_to_limbs(sum, terms[k]);
  }
};

// carry writes a sum as the summary has it.
INLINE void carry(int* words, const u64* sum) {
  i64 over = 0;
  for (int k = 0; k < kSumWords; k += kSumWords / 4) {
    i64 limbs[kSumWords / 4];  // fetched together, not each after the store before it
    UNROLL for (int j = 0; j < kSumWords / 4; j++) limbs[j] = sum[k + j];
    UNROLL for (int j = 0; j < kSumWords / 4; j++) {
      over += limbs[j];  // nothing is carried out of the last limb into the flags
      words[k + j] = int(over);
      over = (over - int(over)) >> 32;
    }
  }
}

// finish_from writes the summary's sums and counts from one on, so many apart.
INLINE void finish_from(const Args& a, i64 first, i64 stride) {
  int* summary = a.summary.as<int>();
  for (i64 i = first; i < a.sums + a.counts; i += stride) {
    if (i < a.sums) carry(summary + i * kSumWords, a.sum(i));
    else summary[a.sums * kLimbs + i] = a.sum(a.sums)[i - a.sums];
  }
}

PASS(fill, kThreads) {
  __shared__ u32 near_counts[kSharedCounts];
  __shared__ u64 near_moments[kMaxMoments * kSumWords];
  const Args a = launch.mine();
  const bool alone = a.work.len == 0;
  const i64 blocks = alone ? 1 : min(i64(gridDim.x), max(tiles(a.n, kTile), 1LL));
  if (blockIdx.x >= blocks) return;
  const bool weighted = a.sums > a.moments, two_axes = a.moments > 2;
  const int near = min(a.counts, i64(kSharedCounts));
  u64* counts = a.sum(a.sums);
  for (int k = threadIdx.x; k < near; k += kThreads) near_counts[k] = 0;
  for (int k = threadIdx.x; k < kMaxMoments * kSumWords; k += kThreads) near_moments[k] = 0;
  const auto moment = [&](int m) { return alone ? near_moments + m * kSumWords : a.sum(m); };
  __syncthreads();

  Share shares[kMaxMoments] = {};
  for (i64 begin = i64(blockIdx.x) * kTile; begin < a.n; begin += blocks * kTile) {
    for (i64 i = begin + threadIdx.x; i < min(begin + kTile, a.n); i += kThreads) {
      if (a.keep.len && !a.keep.as<u8>()[i]) continue;
      const double x = element(a.columns[0], a.types[0], i), y = element(a.columns[1], a.types[1], i);
      const double weight = element(a.columns[2], a.types[2], i);
      int cell = find_bin(a.axes[0], a.edges[0], x);
      bool inside = cell >= 1 && cell <= a.axes[0].bins;
      if (two_axes) {
        const int row = find_bin(a.axes[1], a.edges[1], y);
        cell += row * (a.axes[0].bins + 2);
        inside = inside && row >= 1 && row <= a.axes[1].bins;
      }
      if (inside) {
        shares[0].add(moment(0), weight * x);
        shares[1].add(moment(1), weight * x * x);
      }
      if (inside && two_axes) {
        shares[2].add(moment(2), weight * y);
        shares[3].add(moment(3), weight * y * y);
        shares[4].add(moment(4), weight * x * y);
      }
      if (weighted) {
        if (weight - weight != 0) a.fail(0, i);
        add_to_limbs(a.sum(a.moments + 2 * cell), weight);
        add_to_limbs(a.sum(a.moments + 2 * cell + 1), weight * weight);
        cell = 0;
      }
      if (cell < near) atomicAdd(near_counts + cell, 1);
      else atomicAdd(counts + cell, 1);
    }
  }
  UNROLL for (int m = 0; m < kMaxMoments; m++) if (m < a.moments) shares[m].hand_in(moment(m));
  __syncthreads();
  if (alone) {
    int* summary = a.summary.as<int>();
    if (threadIdx.x < a.moments) carry(summary + threadIdx.x * kSumWords, near_moments + threadIdx.x * kSumWords);
    for (int k = threadIdx.x; k < near; k += kThreads) summary[a.sums * kSumWords + k] = near_counts[k];
    return;
  }
  for (int k = threadIdx.x; k < near; k += kThreads)
    if (near_counts[k]) atomicAdd(counts + k, near_counts[k]);
  if (!a.few_words()) return;

  // The last block to get here writes a short summary, which saves a launch.
  __shared__ bool last;
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) last = atomicAdd(counts + a.counts, 1) == blocks - 1;
  __syncthreads();
  if (!last) return;
  __threadfence();
  finish_from(a, threadIdx.x, kThreads);
}

PASS(finish, kThreads) {
  const Args a = launch.mine();
  if (!a.few_words()) finish_from(a, i64(blockIdx.x) * kThreads + threadIdx.x, i64(gridDim.x) * kThreads);
}
