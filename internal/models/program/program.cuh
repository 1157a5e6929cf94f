// A block of threads takes a few rows through every step of a program. It follows step.h.
constexpr int kThreads = 256, kSharedWords = 12 << 10, kMaxInputs = 8;

struct Args : Header {
  Span results, steps, words, work, inputs[kMaxInputs];
  i64 rows, row_words, block_rows;
};

struct TreeEntry {
  int root, column, width;
};

#define EACH(i, n) for (int i = threadIdx.x, end = (n); i < end; i += kThreads)

INLINE void add_products(float4& sums, float x, float4 w) {
  sums = make_float4(FMA(x, w.x, sums.x), FMA(x, w.y, sums.y), FMA(x, w.z, sums.z), FMA(x, w.w, sums.w));
}

// tiled_product gives each thread tiles of Rows by 4 results. Neighbours share the rows, and so their loads.
template <int Rows> INLINE void tiled_product(const Step& s, float* out, const float* a, const float* panels, int m) {
  constexpr int kAhead = Rows > 2 ? 2 : 4;  // with few sums, only many loads hide the wait for the weights
  const int n = s.n, width = s.inner, quads = (width + 3) / 4;
  EACH(tile, (m + Rows - 1) / Rows * quads) {
    const int first = tile / quads * Rows, column = tile % quads * 4;
    const float4* w = (const float4*)(panels + i64(column / kPanel) * kPanel * (n + 1) + column % kPanel);
    const float* from[Rows];
    float4 sums[Rows];
    UNROLL for (int r = 0; r < Rows; r++) {
      from[r] = a + min(first + r, m - 1) * n;
      sums[r] = __ldg(w);
    }
    w += kPanel / 4;
    if (n % 4 == 0) {
#pragma unroll kAhead
      for (int k = 0; k < n; k += 4, w += kPanel) {
        const float4 w0 = __ldg(w), w1 = __ldg(w + 4), w2 = __ldg(w + 8), w3 = __ldg(w + 12);
        UNROLL for (int r = 0; r < Rows; r++) {
          const float4 x = *(const float4*)(from[r] + k);
          add_products(sums[r], x.x, w0);
          add_products(sums[r], x.y, w1);
          add_products(sums[r], x.z, w2);
          add_products(sums[r], x.w, w3);
        }
      }
    } else {
#pragma unroll 4
      for (int k = 0; k < n; k++, w += kPanel / 4) {
        const float4 w0 = __ldg(w);
        UNROLL for (int r = 0; r < Rows; r++) add_products(sums[r], from[r][k], w0);
      }
    }
    UNROLL for (int r = 0; r < Rows; r++) {
      const float results[4] = {sums[r].x, sums[r].y, sums[r].z, sums[r].w};
      UNROLL for (int j = 0; j < 4; j++) {
        if (first + r < m && column + j < width) out[(first + r) * width + column + j] = s.op == kRelu ? unary(kRelu, results[j]) : results[j];
      }
    }
  }
}

// product takes the smallest tile with which one turn of the threads is enough.
INLINE void product(const Step& s, float* out, const float* a, const float* panels, int m) {
  const int groups = kThreads / ((s.inner + 3) / 4);
  if (m <= groups) tiled_product<1>(s, out, a, panels, m);
  else if (m <= 2 * groups) tiled_product<2>(s, out, a, panels, m);
  else tiled_product<5>(s, out, a, panels, m);
}

INLINE int order_key(float x, bool missing_above) {
  if (x != x) return missing_above ? 0x7fffffff : -0x7fffffff - 1;
  const int bits = BITS(x), sign = bits >> 31;
  return ((bits & 0x7fffffff) ^ sign) - sign;
}

INLINE void compute(const Step& s, float* out, const float* a, const float* b, const float* words, int rows) {
  const int size = s.out.size;
  switch (s.kind) {
    case kUnary:
      EACH(j, rows * size) out[j] = unary(s.op, a[j]);
      break;
    case kBinary:
      EACH(j, rows * size) {
        const u32 row = rows > 1 ? u32(j) / size : 0, at = j - row * size, o = at / s.inner, i = at - o * s.inner;
        out[j] = binary(s.op, a[row * s.a.size + o * s.a.outer + i * s.a.inner], b[row * s.b.size + o * s.b.outer + i * s.b.inner]);
      }
      break;
    case kReduce:
      EACH(j, rows * size) {
        const float* terms = a + j / size * s.a.size + j % size / s.inner * s.n * s.inner + j % s.inner;
        float result = terms[0];
        if (s.op == kAdd) for (int k = 1; k < s.n; k++) result += terms[k * s.inner];
        else for (int k = 1; k < s.n; k++) result = binary(s.op, result, terms[k * s.inner]);
        out[j] = result;
      }
      break;
    case kGather:
      EACH(j, rows * size) {
        const int row = j / size, i = ((const int*)words)[s.table + j % size];
        out[j] = i >= 0 ? a[row * s.a.size + i] : b[row * s.b.size + ~i];
      }
      break;
    case kWalk:
      EACH(j, rows * size) {
        const int row = j % rows, tree = j / rows;
        int at = ((const TreeEntry*)(words + s.table))[tree].root;
        const int4* nodes = (const int4*)(words + s.inner);
        while (at >= 0) {
          const int4 node = __ldg(nodes + at);
          at = order_key(a[row * s.a.size + node.x / 2], node.x & 1) >= node.y ? node.w : node.z;
        }
        out[row * size + tree] = FROM_BITS(__ldg(&nodes[at].y));
      }
      break;
    case kTotal:
      EACH(j, rows * size) {
        const int column = j % size;
        const float* leaves = a + j / size * s.a.size;
        float sum = b[column];
#pragma unroll 8
        for (int t = 0; t < s.n; t++) {
          const TreeEntry tree = ((const TreeEntry*)(words + s.table))[t];
          if (u32(column - tree.column) < tree.width) sum += tree.width == 1 ? leaves[t] : __ldg(words + BITS(leaves[t]) + column - tree.column);
        }
        out[j] = sum;
      }
      break;
  }
}

// run is inlined once for shared and once for global memory, so that each has its own kind of load. It casts
// addresses itself: with Span::as here, NVRTC 13.0 never finishes.
INLINE void run(const Args& task, float* work, i64 first, int rows) {
  const float* words = (const float*)task.words.addr;
  for (int i = 0; i < task.steps.len; i++) {
    const Step s = ((const Step*)task.steps.addr)[i];
    float* out = work + s.out.offset * rows;
    const float* in_work = work + s.a.offset * rows;
    const float* a = s.a.size ? in_work : words + s.a.offset;
    if (s.kind == kLoad) {
      const float* input = (const float*)task.inputs[s.op].addr + first * s.out.size;
      EACH(j, rows * s.out.size) out[j] = input[j];
    } else if (s.kind == kStore) {
      float* columns = (float*)task.results.addr + s.table * task.rows + first;
      EACH(j, rows * s.n) {
        const float x = a[j % rows * s.a.size + j / rows];
        columns[j / rows * task.rows + j % rows] = x != x ? FROM_BITS(QUIET_NAN) : x;
      }
    } else if (s.kind == kProduct) {
      product(s, out, in_work, words + s.table, rows * s.outer);
    } else {
      compute(s, out, a, s.b.size ? work + s.b.offset * rows : words + s.b.offset, words, rows);
    }
    __syncthreads();
  }
}

PASS(infer, kThreads, 3) {
  __shared__ __align__(16) float shared[kSharedWords];
  // Launch::mine would copy the arguments to local memory, since the inputs are indexed.
  const Args& task = launch.table ? launch.table[blockIdx.y].args : launch.only.args;
  const i64 first = blockIdx.x * task.block_rows;
  if (task.skip == 0 || first >= task.rows) return;
  const int rows = min(task.block_rows, task.rows - first);
  if (task.work.len == 0) run(task, shared, first, rows);
  else run(task, (float*)task.work.addr + first * task.row_words, first, rows);
}
