// A running total over the tiles of an array in one launch, by Merrill and Garland's decoupled
// look-back. A tile waits only for earlier ones, which a GPU starts first.
constexpr int kThreads = 256;

// A tile's state is 0 until it has one of these flags, with a sum in the lower half.
constexpr u64 kOwnSum = 1ULL << 32, kRunningTotal = 1ULL << 33;

// look_back publishes a tile's sum, and returns that of the tiles before it. One whole warp calls it.
INLINE u32 look_back(volatile u64* states, u32 sum) {
  const int tile = blockIdx.x;
  if (lane() == 0) states[tile] = kOwnSum | sum;
  u32 before = 0;
  for (int other = tile - 1 - lane();; other -= 32) {
    u64 state;
    do state = other >= 0 ? states[other] : kRunningTotal;
    while (__any_sync(kAllLanes, state == 0));
    const u32 finished = __ballot_sync(kAllLanes, state >= kRunningTotal);
    const u32 needed = finished ^ (finished - 1);  // the lanes up to the first that has a running total
    before += warp_sum(needed >> lane() & 1 ? u32(state) : 0);
    if (finished) break;
  }
  if (lane() == 0) states[tile] = kRunningTotal | u32(before + sum);
  return before;
}

// TileSums is the sum over a whole tile, and over the warps before this one.
struct TileSums {
  u32 tile, earlier_warps;
};

INLINE TileSums add_warps(u32 of_warp) {
  __shared__ u32 sums[kThreads / 32];
  if (lane() == 0) sums[warp()] = of_warp;
  __syncthreads();
  TileSums s = {0, 0};
  UNROLL for (int w = 0; w < kThreads / 32; w++) {
    s.tile += sums[w];
    s.earlier_warps += w < warp() ? sums[w] : 0;
  }
  return s;
}

// earlier_tiles is look_back for all threads. A task of one tile has no states.
INLINE u32 earlier_tiles(Span states, u32 sum) {
  __shared__ u32 before;
  if (warp() == 0) {
    const u32 found = states.len ? look_back(states.as<u64>(), sum) : 0;
    if (lane() == 0) before = found;
  }
  __syncthreads();
  return before;
}
