// A thread takes 32 flags in a row, as the bits of a word.
constexpr int kTile = kThreads * 32;

struct Args : Header {
  Span positions, count, keep, states;
};

// pack gathers the lowest bit of each of 16 bytes.
INLINE u32 pack(uint4 v) {
  const auto four = [](u32 bytes) { return (bytes & 0x01010101) * 0x01020408 >> 24; };
  return four(v.x) | four(v.y) << 4 | four(v.z) << 8 | four(v.w) << 12;
}

PASS(compact, kThreads) {
  __shared__ u16 kept[kTile];
  const Args a = launch.mine();
  const i64 n = a.keep.len, begin = i64(blockIdx.x) * kTile;
  if (begin >= n && begin > 0) return;
  const int size = min(n - begin, i64(kTile)), first = threadIdx.x * 32;
  const u8* keep = a.keep.as<u8>() + begin + first;

  u32 flags = 0;
  if (first + 32 <= size && a.keep.addr % 16 == 0) {
    flags = pack(*(const uint4*)keep) | pack(*(const uint4*)(keep + 16)) << 16;
  } else {
    for (int k = 0; k < 32 && first + k < size; k++) flags |= u32(keep[k] & 1) << k;
  }
  const u32 through = warp_scan(__popc(flags));
  const TileSums sums = add_warps(__shfl_sync(kAllLanes, through, 31));
  for (u32 at = sums.earlier_warps + through - __popc(flags); flags; flags &= flags - 1) kept[at++] = first + __ffs(flags) - 1;
  const u32 before = earlier_tiles(a.states, sums.tile);

  // Each element that is dropped zeroes one position, from the end backwards.
  const int dropped = size - sums.tile;
  int* positions = a.positions.as<int>() + before;
  int* unused = a.positions.as<int>() + (n - (begin - before) - dropped);
  for (int k = threadIdx.x; k < sums.tile; k += kThreads) positions[k] = begin + kept[k];
  for (int k = threadIdx.x; k < dropped; k += kThreads) unused[k] = 0;
  if (begin + size == n && threadIdx.x == 0) *a.count.as<int>() = before + sums.tile;
}
