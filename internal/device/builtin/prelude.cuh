// What the CUDA of every built-in kernel starts with. The structs have the layout of their Go namesakes.
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;
typedef unsigned long long u64;
typedef long long i64;

#define INLINE __device__ __forceinline__
#define UNROLL _Pragma("unroll")

constexpr u32 kAllLanes = ~0u;

struct Header {
  i64 n;
  u64 skip;  // put here by Launch::mine, in the place of a word that is 0 if the task is not to run
  u64 fault;

  INLINE void fail(int site, i64 index) const {
    *(volatile u64*)fault = u64(site + 1) << 48 | index;
    if (skip) *(volatile u32*)skip = 1;
  }
};

struct Span {
  u64 addr;
  i64 len;
  template <class T> INLINE T* as() const { return (T*)__cvta_global_to_generic(addr); }
};

enum { kUnsigned, kSigned, kFloat };

struct NumberType {
  int kind, bytes;
};

template <class Args> struct Launch {
  struct Block {
    Args args;
    u64 skip;
  };
  const Block* table;
  int step;
  Block only;

  INLINE Args mine() const {
    Block block = only;
    if (table) block = table[blockIdx.y];
    if (block.args.skip == 0) asm volatile("exit;");
    block.args.skip = block.skip;
    return block.args;
  }
};

// PASS declares an entry point. After the name come its threads and, optionally, how many blocks a
// multiprocessor should hold.
#define PASS(name, ...) \
  extern "C" __global__ void __launch_bounds__(__VA_ARGS__) name(const __grid_constant__ Launch<Args> launch)

INLINE int lane() { return threadIdx.x % 32; }
INLINE int warp() { return threadIdx.x / 32; }
INLINE i64 tiles(i64 n, i64 size) { return (n + size - 1) / size; }

// warp_scan is the sum of x over this lane and those below.
INLINE u32 warp_scan(u32 x) {
  UNROLL for (int by = 1; by < 32; by *= 2) {
    const u32 below = __shfl_up_sync(kAllLanes, x, by);
    if (lane() >= by) x += below;
  }
  return x;
}

template <class T> INLINE T warp_sum(T x) {
  UNROLL for (int by = 1; by < 32; by *= 2) x += __shfl_xor_sync(kAllLanes, x, by);
  return x;
}

// warp_search counts the elements of a sorted array that are below the target, probing 32 at a time.
template <class T> INLINE i64 warp_search(const T* sorted, i64 n, i64 target) {
  i64 low = 0, high = n;
  while (low < high) {
    const i64 stride = tiles(high - low, 32), probe = low + lane() * stride;
    const int below = __popc(__ballot_sync(kAllLanes, probe < high && sorted[probe] < target));
    if (below == 0) break;
    high = min(high, low + below * stride);
    low += (below - 1) * stride + 1;
  }
  return low;
}
