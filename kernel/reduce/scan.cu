// A warp takes rows of 128 counts, four to a lane.
constexpr int kRows = 8, kTile = kThreads * kRows * 4;

struct Args : Header {
  Span offsets, counts, states;
};

PASS(scan, kThreads) {
  const Args a = launch.mine();
  const i64 n = a.counts.len, begin = i64(blockIdx.x) * kTile;
  if (begin > n) return;
  const i64 first = begin + warp() * kRows * 128 + lane() * 4;
  const u32* counts = a.counts.as<u32>() + first;
  const bool whole = begin + kTile <= n;

  uint4 v[kRows];
  if (whole && a.counts.addr % 16 == 0) {
    UNROLL for (int r = 0; r < kRows; r++) v[r] = *(const uint4*)(counts + 128 * r);
  } else {
    const auto count = [&](int k) { return first + k < n ? counts[k] : 0; };
    UNROLL for (int r = 0; r < kRows; r++) v[r] = make_uint4(count(128 * r), count(128 * r + 1), count(128 * r + 2), count(128 * r + 3));
  }

  // The first total to pass 2^31-1 is still below 2^32, so sign bits show both kinds of fault.
  u32 of_warp = 0, signs = 0;
  UNROLL for (int r = 0; r < kRows; r++) {
    const uint4 c = v[r];
    const u32 sum = c.x + c.y + c.z + c.w, through = warp_scan(sum), before = of_warp + through - sum;
    signs |= c.x | c.y | c.z | c.w;
    v[r] = make_uint4(before, before + c.x, before + c.x + c.y, before + c.x + c.y + c.z);
    of_warp += __shfl_sync(kAllLanes, through, 31);
  }
  const TileSums sums = add_warps(of_warp);
  const u32 before = earlier_tiles(a.states, sums.tile) + sums.earlier_warps;

  u32* offsets = a.offsets.as<u32>() + first;
  UNROLL for (int r = 0; r < kRows; r++) {
    const u32 o[4] = {before + v[r].x, before + v[r].y, before + v[r].z, before + v[r].w};
    signs |= o[0] | o[1] | o[2] | o[3];
    if (whole) {
      *(uint4*)(offsets + 128 * r) = make_uint4(o[0], o[1], o[2], o[3]);
    } else {
      UNROLL for (int k = 0; k < 4; k++) if (first + 128 * r + k <= n) offsets[128 * r + k] = o[k];
    }
  }
  if (int(signs) >= 0) return;
  for (int r = 0; r < kRows; r++)
    for (int k = 128 * r; k < 128 * r + 4 && first + k <= n; k++) {
      if (int(offsets[k]) < 0) return a.fail(0, first + k - 1);
      if (first + k < n && int(counts[k]) < 0) return a.fail(0, first + k);
    }
}
