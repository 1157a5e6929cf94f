// A radix sort from the lowest byte up, with one launch for each byte, after Adinets and Merrill's
// Onesweep. Keys travel as 32-bit words that sort as unsigned numbers; the upper half of a 64-bit key is
// fetched when the lower has been sorted. A task of one tile takes all its steps in the first launch.
constexpr int kThreads = 512, kMostRows = 16, kFewRows = 4, kResident = 2;
constexpr int kWarps = kThreads / 32, kTile = kThreads * kMostRows, kShortTile = kThreads * kFewRows, kDigits = 256, kMaxSteps = 8;

constexpr int kGroup = kFloat + 1;

struct Args : Header {
  Span order, starts, keys, counters, spare;
  NumberType key;
  i64 steps, tile;

  INLINE bool one_tile() const { return keys.len <= kTile; }
  // A count may have left so few keys that one tile of the usual size holds them.
  INLINE bool short_tiles() const { return tile < kTile && !one_tile(); }
  INLINE u32* totals(int step) const { return counters.as<u32>() + step * kDigits; }
  INLINE u32* states(int step) const { return totals(steps) + step * (short_tiles() ? tiles(keys.len, kShortTile) : tiles(keys.len, kTile)) * kDigits; }
  INLINE u32* words_after(int step) const { return spare.as<u32>() + step % 2 * keys.len; }
  INLINE u32* order_after(int step) const { return (steps - step) % 2 ? order.as<u32>() : spare.as<u32>() + 2 * keys.len; }
};

// sortable maps the bits of a key to an unsigned number of the same order, with NaN lowest and -0 as 0.
template <class U> INLINE U sortable(const Args& a, U raw, i64 index) {
  constexpr U sign = U(1) << (8 * sizeof(U) - 1);
  constexpr U infinity = sizeof(U) == 4 ? U(0x7f800000) : U(0x7ffULL << 52);
  switch (a.key.kind) {
    case kSigned:
      return raw ^ sign;
    case kFloat:
      return (raw & ~sign) > infinity ? 0 : raw > sign ? ~raw : raw | sign;
    case kGroup: {
      const U groups = a.starts.len - 1;
      if (raw >= groups && raw < sign) a.fail(0, index);
      return min(raw, groups);
    }
  }
  return raw;
}

template <class U> INLINE void count_digits(const Args& a, u32* counts) {
  constexpr int kBatch = 8;
  const i64 n = a.keys.len;
  for (i64 first = i64(blockIdx.x) * kThreads * kBatch + threadIdx.x; first < n; first += i64(gridDim.x) * kThreads * kBatch) {
    U raw[kBatch];
    UNROLL for (int r = 0; r < kBatch; r++) raw[r] = first + r * kThreads < n ? a.keys.as<U>()[first + r * kThreads] : 0;
    UNROLL for (int r = 0; r < kBatch; r++) {
      if (first + r * kThreads >= n) break;
      const U key = sortable(a, raw[r], first + r * kThreads);
      UNROLL for (int step = 0; step < sizeof(U); step++)
        if (step < a.steps) atomicAdd(counts + step * kDigits + u8(key >> 8 * step), 1);
    }
  }
}

// count finds how many keys have each digit, for all steps at once.
PASS(count, kThreads) {
  __shared__ u32 counts[kMaxSteps * kDigits];
  const Args a = launch.mine();
  if (a.one_tile()) return;
  for (int k = threadIdx.x; k < a.steps * kDigits; k += kThreads) counts[k] = 0;
  __syncthreads();
  if (a.key.bytes == 4) count_digits<u32>(a, counts);
  else count_digits<u64>(a, counts);
  __syncthreads();
  for (int k = threadIdx.x; k < a.steps * kDigits; k += kThreads)
    if (counts[k]) atomicAdd(a.totals(0) + k, counts[k]);
}

// peers is the lanes that have the same digit. Written in C++, each bit takes twice the instructions.
INLINE u32 peers(u32 digit) {
  u32 differ = 0;
  UNROLL for (int bit = 0; bit < 8; bit++) {
    u32 others;
    asm volatile("{.reg .pred set; setp.ne.u32 set, %1, 0; vote.sync.ballot.b32 %0, set, -1; @set xor.b32 %0, %0, -1;}" : "=r"(others) : "r"(digit & 1 << bit));
    differ |= others;
  }
  return ~differ;
}

// A tile's state for a digit is 0, then its own count plus 1, and then the running total with this flag.
constexpr u32 kRunningTotal = 1u << 31;

// look_back counts the keys with one digit in earlier tiles. own is this tile's state for it.
INLINE u32 look_back(const volatile u32* own) {
  constexpr int kAhead = 4;
  u32 before = 0;
  for (int back = 1;; back += kAhead) {
    u32 state[kAhead];
    UNROLL for (int k = 0; k < kAhead; k++) state[k] = back + k <= blockIdx.x ? own[-(back + k) * kDigits] : kRunningTotal;
    UNROLL for (int k = 0; k < kAhead; k++) {
      while (state[k] == 0) state[k] = own[-(back + k) * kDigits];
      if (state[k] >= kRunningTotal) return before + state[k] - kRunningTotal;
      before += state[k] - 1;
    }
  }
}

struct Shared {
  u32 staged[kTile];  // the tile in order of digit
  u16 warp_counts[kWarps][kDigits];
  u32 shift[kDigits];  // from a place in staged to one in the output
  uint2 warp_sums[kDigits / 32];
};

// scatter_tile takes one step for this block's tile, which has so many keys. A warp takes rows of 32.
template <int kRows, bool kWhole> INLINE void scatter_tile(const Args& a, Shared& s, const int step, const int size) {
  const u32 begin = blockIdx.x * kThreads * kRows;
  const int first = warp() * kRows * 32 + lane(), bit = 8 * (step % 4), digit = threadIdx.x;
  const auto has = [&](int r) { return kWhole || first + 32 * r < size; };
  const u32* old_order = a.order_after(step + 1) + begin + first;  // every other step writes the same place

  // Keys past the end sort last, so they stay there.
  u32 words[kRows];
  if (step % 4) {
    const u32* old_words = a.words_after(step - 1) + begin + first;
    UNROLL for (int r = 0; r < kRows; r++) words[r] = has(r) ? old_words[32 * r] : ~0u;
  } else if (a.key.bytes == 4) {
    UNROLL for (int r = 0; r < kRows; r++) words[r] = has(r) ? a.keys.as<u32>()[begin + first + 32 * r] : 0;
    UNROLL for (int r = 0; r < kRows; r++) words[r] = has(r) ? sortable(a, words[r], begin + first + 32 * r) : ~0u;
  } else {
    UNROLL for (int r = 0; r < kRows; r++) {
      const u32 index = step && has(r) ? old_order[32 * r] : begin + first + 32 * r;
      words[r] = has(r) ? sortable(a, a.keys.as<u64>()[index], index) >> 8 * step : ~0u;
    }
  }

  // Rank each key among those of its warp with the same digit. Two ranks share a register.
  u16* counts = s.warp_counts[warp()];
  UNROLL for (int k = 0; k < kDigits; k += 32) counts[k + lane()] = 0;
  u32 ranks[(kRows + 1) / 2] = {};
  const auto rank = [&](int r) { return u16(ranks[r / 2] >> 16 * (r % 2)); };
  UNROLL for (int r = 0; r < kRows; r++) {
    if (!kWhole && first - lane() + 32 * r >= size) break;
    const u32 d = words[r] >> bit & 255;
    const u32 same = peers(d);
    __syncwarp();
    const u32 mine = counts[d] + __popc(same & ((1u << lane()) - 1));
    __syncwarp();
    if (same >> lane() == 1) counts[d] = mine + 1;
    ranks[r / 2] |= mine << 16 * (r % 2);
  }
  __syncthreads();

  // A thread for each digit finds where it starts in the tile (x) and in the output (y).
  volatile u32* state = a.states(step) + blockIdx.x * kDigits + digit;
  const bool alone = a.one_tile();
  u32 count = 0;
  uint2 start = make_uint2(0, 0);
  if (digit < kDigits) {
    UNROLL for (int w = 0; w < kWarps; w++) count += s.warp_counts[w][digit];
    if (!alone) *state = count + 1;
    const u32 total = alone ? count : a.totals(step)[digit];
    const uint2 through = make_uint2(warp_scan(count), warp_scan(total));
    if (lane() == 31) s.warp_sums[warp()] = through;
    start = make_uint2(through.x - count, through.y - total);
  }
  __syncthreads();
  if (digit < kDigits) {
    for (int w = 0; w < warp(); w++) start = make_uint2(start.x + s.warp_sums[w].x, start.y + s.warp_sums[w].y);
    u32 next = start.x;
    UNROLL for (int w = 0; w < kWarps; w++) {
      const u32 of_warp = s.warp_counts[w][digit];
      s.warp_counts[w][digit] = next;
      next += of_warp;
    }
  }
  __syncthreads();

  UNROLL for (int r = 0; r < kRows; r++) {
    if (!has(r)) break;
    ranks[r / 2] += u32(counts[u8(words[r] >> bit)]) << 16 * (r % 2);
    s.staged[rank(r)] = words[r];
  }
  u32 indices[kRows];
  UNROLL for (int r = 0; r < kRows; r++) indices[r] = step && has(r) ? old_order[32 * r] : begin + first + 32 * r;
  if (digit < kDigits) {
    const u32 before = alone ? 0 : look_back(state);
    if (!alone) *state = kRunningTotal | (before + count);
    s.shift[digit] = start.y + before - start.x;
  }
  __syncthreads();

  // Neighbours in staged are mostly neighbours in the output.
  const bool words_needed = step + 1 == a.steps ? a.key.kind == kGroup : step != 3;
  u32 *new_words = a.words_after(step), *new_order = a.order_after(step);
  u32 digits[(kRows + 3) / 4] = {};
  UNROLL for (int r = 0; r < kRows; r++) {
    const int k = threadIdx.x + r * kThreads;
    if (!kWhole && k >= size) break;
    const u32 word = s.staged[k], d = u8(word >> bit);
    digits[r / 4] |= d << 8 * (r % 4);
    if (words_needed) new_words[s.shift[d] + k] = word;
  }
  __syncthreads();
  UNROLL for (int r = 0; r < kRows; r++) if (has(r)) s.staged[rank(r)] = indices[r];
  __syncthreads();
  UNROLL for (int r = 0; r < kRows; r++) {
    const int k = threadIdx.x + r * kThreads;
    if (kWhole || k < size) new_order[s.shift[u8(digits[r / 4] >> 8 * (r % 4))] + k] = s.staged[k];
  }
}

PASS(scatter, kThreads, kResident) {
  __shared__ Shared s;
  const Args a = launch.mine();
  const i64 left = a.keys.len - i64(blockIdx.x) * (a.short_tiles() ? kShortTile : kTile);
  if (left <= 0 || launch.step >= (a.one_tile() ? 1 : a.steps)) return;
  if (a.short_tiles()) return scatter_tile<kFewRows, false>(a, s, launch.step, min(left, i64(kShortTile)));
  if (left > kTile) return scatter_tile<kMostRows, true>(a, s, launch.step, kTile);
  const int last = a.one_tile() ? a.steps - 1 : launch.step;
  for (int step = launch.step; step <= last; step++) {
    scatter_tile<kMostRows, false>(a, s, step, left);
    __syncthreads();
  }
}

// bounds finds where each group starts among the sorted keys. A block first narrows down where its groups lie.
constexpr int kBoundsThreads = 256, kBoundsTile = 1024;

PASS(bounds, kBoundsThreads) {
  __shared__ u32 range[2];
  const Args a = launch.mine();
  const i64 begin = i64(blockIdx.x) * kBoundsTile, end = min(begin + kBoundsTile, a.starts.len);
  if (begin >= end) return;
  const u32* sorted = a.words_after(a.steps - 1);
  if (warp() < 2) {
    const u32 found = warp_search(sorted, a.keys.len, warp() ? end : begin);
    if (lane() == 0) range[warp()] = found;
  }
  __syncthreads();
  for (u32 group = begin + threadIdx.x; group < end; group += kBoundsThreads) {
    u32 low = range[0], high = range[1];
    while (low < high) {
      const u32 middle = (low + high) / 2;
      if (sorted[middle] < group) low = middle + 1;
      else high = middle;
    }
    a.starts.as<u32>()[group] = low;
  }
}
