// Rows are reduced in pairs, then pairs of pairs, so any aligned run of 2^k elements can be reduced by
// itself. The first pass does that for the whole chunks of long rows. Each holds exactly one element
// whose index in values is a multiple of kChunk, and that numbers it.
constexpr int kThreads = 256, kChunk = 2048;

enum Operation { kSum, kMin, kMax };

struct Args : Header {
  Span results, values, offsets, chunks;
  NumberType value;
  int operation;
  int lanes;    // that share a row
  u64 neutral;  // the bits of the value that changes no other
};

template <class T> INLINE T add(T x, T y) { return x + y; }
INLINE int add(int x, int y) { return u32(x) + u32(y); }
INLINE i64 add(i64 x, i64 y) { return u64(x) + u64(y); }

// combine follows Go: NaN wins, and -0 is below 0.
template <class T> INLINE T combine(int operation, T x, T y) {
  if (operation == kSum || x != x || y != y) return add(x, y);
  if (x == 0 && y == 0) return operation == kMin ? -(-x - y) : x + y;
  return (x < y) == (operation == kMin) ? x : y;
}

// tree reduces n values and then last, with so many neighbouring lanes.
template <class T> __device__ __noinline__ T tree(int operation, const T* values, int n, T last, T neutral, int lanes) {
  const int member = lane() & (lanes - 1);
  const u32 team = kAllLanes >> (32 - lanes) << (lane() - member);
  const auto at = [&](int i) { return i < n ? values[i] : i == n ? last : neutral; };
  T pending[20];  // a finished run for each bit of the number of rounds
  int rounds = 0;
  T x;
  for (int first = 0; first <= n; first += 4 * lanes) {
    const int i = first + 4 * member;
    x = combine(operation, combine(operation, at(i), at(i + 1)), combine(operation, at(i + 2), at(i + 3)));
    for (int by = 1; by < lanes; by *= 2) x = combine(operation, x, __shfl_xor_sync(team, x, by));
    int level = 0;
    for (; rounds >> level & 1; level++) x = combine(operation, pending[level], x);
    pending[level] = x;
    rounds++;
  }
  for (int level = __ffs(rounds); rounds >> level; level++)
    if (rounds >> level & 1) x = combine(operation, pending[level], x);
  return x;
}

template <class T> INLINE T neutral_of(const Args& a) {
  T neutral;
  memcpy(&neutral, &a.neutral, sizeof(T));
  return neutral;
}

template <class T> INLINE void reduce_chunk(const Args& a) {
  const i64 chunk = blockIdx.x * (kThreads / 32) + warp(), inside = chunk * kChunk;
  if (chunk >= a.chunks.len) return;
  const int* offsets = a.offsets.as<int>();
  const i64 row = warp_search(offsets, a.offsets.len, inside + 1) - 1;
  if (row < 0 || row >= a.results.len || offsets[row] < 0 || offsets[row] > inside) return;
  const i64 begin = inside - (inside - offsets[row]) % kChunk;
  if (begin + kChunk > min(i64(offsets[row + 1]), a.values.len)) return;
  const T* values = a.values.as<T>() + begin;
  const T x = tree(a.operation, values, kChunk - 1, values[kChunk - 1], neutral_of<T>(a), 32);
  if (lane() == 0) a.chunks.as<T>()[chunk] = x;
}

template <class T> INLINE void reduce_row(const Args& a) {
  const i64 row = (i64(blockIdx.x) * kThreads + threadIdx.x) >> (__ffs(a.lanes) - 1);
  if (row >= a.results.len) return;
  const int begin = a.offsets.as<int>()[row], end = a.offsets.as<int>()[row + 1];
  if (begin < 0 || begin > end || end > a.values.len) return a.fail(0, row);
  const int chunks = (end - begin) / kChunk, rest = (end - begin) % kChunk;
  const T neutral = neutral_of<T>(a);
  T x = tree(a.operation, a.values.as<T>() + end - rest, rest, neutral, neutral, a.lanes);
  if (chunks) x = tree(a.operation, a.chunks.as<T>() + tiles(begin, kChunk), chunks, x, neutral, a.lanes);
  if (lane() % a.lanes == 0) a.results.as<T>()[row] = begin == end && a.operation == kSum ? 0 : x;
}

#define FOR_TYPE_OF(a, reduce) \
  if (a.value.kind == kFloat) a.value.bytes == 4 ? reduce<float>(a) : reduce<double>(a); \
  else if (a.value.kind == kSigned) a.value.bytes == 4 ? reduce<int>(a) : reduce<i64>(a); \
  else a.value.bytes == 4 ? reduce<u32>(a) : reduce<u64>(a)

PASS(chunks, kThreads) {
  const Args a = launch.mine();
  FOR_TYPE_OF(a, reduce_chunk);
}

PASS(rows, kThreads) {
  const Args a = launch.mine();
  FOR_TYPE_OF(a, reduce_row);
}
