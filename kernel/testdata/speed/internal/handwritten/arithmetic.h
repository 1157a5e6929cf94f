// The benchmarks' arithmetic, written by hand for C and CUDA. It gives the bits of the Go kernels
// for angles up to 2048, and checks nothing. With LIBRARY_MATHS it calls the compiler's functions.
#include <math.h>
#include <string.h>

#ifdef __CUDACC__
#define FN static __device__ __forceinline__
#define ALIGNED __align__(16)
#else
#define FN static inline __attribute__((always_inline))
#define ALIGNED
extern float sqrtf(float) __attribute__((const)); // as with -fno-math-errno, which cgo refuses
#endif

typedef struct { float c[12]; } coefficients;
typedef struct { float h[4]; } projection;
typedef struct ALIGNED { float x[4], p[4][4]; } track;
typedef struct { float x, y, z, e; } four_vector;

FN float polynomial_at(float x, const coefficients *c) {
  float y = c->c[0];
  for (int k = 1; k < 12; k++) y = y * x + c->c[k];
  return y;
}

#ifdef LIBRARY_MATHS
#define sin_cos sincosf
#define sin_h sinhf
#else
#define MAGIC 0x1.8p23f
FN unsigned to_bits(float x) { unsigned u; memcpy(&u, &x, 4); return u; }
FN float to_float(unsigned u) { float x; memcpy(&x, &u, 4); return x; }
FN float flip(float x, unsigned sign) { return to_float(to_bits(x) ^ (sign & 1u << 31)); }
FN float two_to(float k) { return to_float(to_bits(k + (MAGIC + 127)) << 23); }

FN void sin_cos(float x, float *sine, float *cosine) {
  float a = fabsf(x), t = a * 0.63661977f + MAGIC, k = t - MAGIC;
  float u = (a - k * 0x1.922p0f) + k * 0x1.2cp-18f, w = k * -0x1.111p-26f;
  float r = u + w, low = k * 0x1.2e7b96p-40f + (u - r + w), z = r * r;
  float s = r + (z * (r * ((-0.000195853674f * z + 0.00833273679f) * z - 0.166666642f) - 0.5f * low) + low);
  float half = -0.5f * z, one = 1 + half;
  float c = one + ((1 - one + half) + (z * z * ((2.45454121e-05f * z - 0.00138882909f) * z + 0.0416666642f) - r * low));
  unsigned n = to_bits(t);
  *sine = flip(n & 1 ? c : s, n << 30 ^ to_bits(x));
  *cosine = flip(n & 1 ? s : c, (n + 1) << 30);
}

FN float sin_h(float x) {
  float a = fabsf(x) > 90 ? 90 : fabsf(x), k = (a * 1.44269504f + MAGIC) - MAGIC;
  float high = a - k * 0x1.62e4p-1f, low = k * -0x1.7f7d1cp-20f, r = high + low, z = r * r;
  float even = z * ((0.00139345415f * z + 0.0416664556f) * z + 0.5f);
  float odd = r * z * ((0.000198919806f * z + 0.00833331048f) * z + 0.166666672f) + low;
  float near = k > 60 ? 60 : k, up = two_to(near - 1), down = two_to(-1 - near), plus = up + down, minus = up - down;
  return flip((minus + (plus * high + (minus * even + plus * odd))) * two_to(k - near), to_bits(x));
}
#endif

FN four_vector muon(float pt, float eta, float phi) {
  float sine, cosine, z = pt * sin_h(eta);
  sin_cos(phi, &sine, &cosine);
  four_vector v = {pt * cosine, pt * sine, z, sqrtf(pt * pt + z * z + (float)(0.1056584 * 0.1056584))};
  return v;
}

FN float mass_of(four_vector a, four_vector b) {
  float x = a.x + b.x, y = a.y + b.y, z = a.z + b.z, e = a.e + b.e;
  return sqrtf(fabsf(e * e - x * x - y * y - z * z));
}

FN track updated(track t, float residual, const projection *by, float s) {
  float ph[4] = {0, 0, 0, 0};
  for (int r = 0; r < 4; r++) {
    for (int c = 0; c < 4; c++) ph[r] += t.p[r][c] * by->h[c];
    residual -= by->h[r] * t.x[r];
    s += by->h[r] * ph[r];
  }
  float weight = 1 / s;
  for (int r = 0; r < 4; r++) {
    float gain = ph[r] * weight;
    t.x[r] += gain * residual;
    for (int c = 0; c < 4; c++) t.p[r][c] -= gain * ph[c];
  }
  return t;
}
