// The arithmetic steps for vectors of LANES numbers. compute.h defines the macros that the end undefines.
typedef float NAMED(Vector) __attribute__((vector_size(4 * LANES), aligned(4)));
typedef int NAMED(Mask) __attribute__((vector_size(4 * LANES), aligned(4)));

// tile computes rows by vectors of a product's results in registers, from a column on. Both are constants.
SCALAR TARGET void NAMED(tile)(int rows, int vectors, const Step* s, float* out, const float* a, const float* panels, long column) {
  typedef NAMED(Vector) Vector;
  const long n = s->n, width = s->inner;
  const float* weights[3];
  Vector sums[TILE_ROWS][3];
  UNROLL for (int v = 0; v < vectors; v++) {
    const long j = column + v * LANES;
    weights[v] = panels + j / kPanel * kPanel * (n + 1) + j % kPanel;
    UNROLL for (int r = 0; r < rows; r++) sums[r][v] = *(const Vector*)weights[v];
  }
  for (long k = 0; k < n; k++) {
    Vector w[3];
    UNROLL for (int v = 0; v < vectors; v++) {
      w[v] = *(const Vector*)(weights[v] + (k + 1) * kPanel);
      IN_REGISTER(w[v]);
    }
    UNROLL for (int r = 0; r < rows; r++) {
      const Vector x = a[r * n + k] - (Vector){0};
      UNROLL for (int v = 0; v < vectors; v++) sums[r][v] = VECTOR_FMA(x, w[v], sums[r][v]);
    }
  }
  const Vector least = (s->op == kRelu ? 0.0f : -__builtin_inff()) - (Vector){0};
  NAMED(Mask) lane;
  UNROLL for (int i = 0; i < LANES; i++) lane[i] = i;
  UNROLL for (int r = 0; r < rows; r++) {
    UNROLL for (int v = 0; v < vectors; v++) {
      NAMED(Mask) result = (NAMED(Mask))sums[r][v] & ~(sums[r][v] < least);
      NAMED(Mask)* to = (NAMED(Mask)*)(out + r * width + column + v * LANES);
      if (v == vectors - 1 && column + vectors * LANES > width) {
        // What lies beyond the row is written back as it was. The work space has room for that at its end.
        const NAMED(Mask) inside = lane < (int)(width - column - v * LANES);
        result = (result & inside) | (*to & ~inside);
      }
      __builtin_memcpy(to, &result, sizeof result);
    }
  }
}

// strip computes some vectors of columns for all m rows, while their weights stay in the nearest cache.
SCALAR TARGET void NAMED(strip)(int vectors, const Step* s, float* out, const float* a, const float* panels, long m, long column) {
  long r = 0;
  UNROLL for (int rows = TILE_ROWS; rows > 0; rows /= 2) {
    for (; r + rows <= m; r += rows) {
      float* to = out + r * s->inner;
      const float* from = a + r * s->n;
      if (rows == TILE_ROWS) NAMED(tile)(TILE_ROWS, vectors, s, to, from, panels, column);
      else if (rows == 4) NAMED(tile)(4, vectors, s, to, from, panels, column);
      else if (rows == 2) NAMED(tile)(2, vectors, s, to, from, panels, column);
      else NAMED(tile)(1, vectors, s, to, from, panels, column);
    }
  }
}

static TARGET __attribute__((noinline)) void NAMED(product)(const Step* s, float* out, const float* a, const float* panels, long m) {
  // A block of rows meets every strip before the next block is read.
  for (long first = 0, block = 40; first < m; first += block) {
    float* to = out + first * s->inner;
    const float* from = a + first * s->n;
    const long rows = m - first < block ? m - first : block;
    for (long left = (s->inner + LANES - 1) / LANES, column = 0; left > 0;) {
      const int vectors = left == 4 ? 2 : left > 3 ? 3 : left;  // one alone waits for its loads
      if (vectors == 3) NAMED(strip)(3, s, to, from, panels, rows, column);
      else if (vectors == 2) NAMED(strip)(2, s, to, from, panels, rows, column);
      else NAMED(strip)(1, s, to, from, panels, rows, column);
      left -= vectors;
      column += vectors * LANES;
    }
  }
}

SCALAR TARGET void NAMED(map)(int op, float* restrict out, const float* restrict a, long n) {
  for (long i = 0; i < n; i++) out[i] = unary(op, a[i]);
}

SCALAR TARGET void NAMED(combine)(int op, const Step* s, float* restrict out, const float* restrict a, const float* restrict b) {
  const long n = s->inner;
  for (long o = 0; o < s->outer; o++, out += n, a += s->a.outer, b += s->b.outer) {
    if (!s->b.inner && s->a.inner) for (long i = 0; i < n; i++) out[i] = binary(op, a[i], b[0]);
    else if (!s->a.inner && s->b.inner) for (long i = 0; i < n; i++) out[i] = binary(op, a[0], b[i]);
    else for (long i = 0; i < n; i++) out[i] = binary(op, a[i], b[i]);
  }
}

SCALAR TARGET void NAMED(reduce)(int op, const Step* s, float* restrict out, const float* restrict a) {
  const long outer = s->outer, n = s->n, inner = s->inner;
  if (inner == 1) {
    for (long o = 0; o < outer; o++, a += n) {
      float result = a[0];
      for (long k = 1; k < n; k++) result = binary(op, result, a[k]);
      out[o] = result;
    }
    return;
  }
  for (long o = 0; o < outer; o++, out += inner, a += n * inner) {
    __builtin_memcpy(out, a, inner * sizeof(float));
    for (long k = 1; k < n; k++) {
      for (long i = 0; i < inner; i++) out[i] = binary(op, out[i], a[k * inner + i]);
    }
  }
}

static TARGET void NAMED(compute)(const Step* s, float* work, const float* words, long rows) {
  float* out = work + s->out.offset * rows;
  const float* a = s->a.size ? work + s->a.offset * rows : words + s->a.offset;
  const float* b = s->b.size ? work + s->b.offset * rows : words + s->b.offset;
  if (s->kind == kProduct) {
    NAMED(product)(s, out, a, words + s->table, rows * s->outer);
  } else if (s->kind == kUnary) {
#define CASE(op) case op: NAMED(map)(op, out, a, rows * s->out.size); break;
    switch (s->op) { EACH_UNARY(CASE) }
#undef CASE
  } else {
    for (long row = 0; row < rows; row++, out += s->out.size, a += s->a.size, b += s->b.size) {
#define CASE(op) case op: NAMED(combine)(op, s, out, a, b); break;
      if (s->kind == kBinary) switch (s->op) { EACH_BINARY(CASE) }
#undef CASE
#define CASE(op) case op: NAMED(reduce)(op, s, out, a); break;
      else switch (s->op) { EACH_REDUCTION(CASE) }
#undef CASE
    }
  }
}

#undef NAMED
#undef TARGET
#undef LANES
#undef TILE_ROWS
#undef VECTOR_FMA
