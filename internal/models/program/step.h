// What the C and the CUDA form of a program share. step.go describes the types, and scalar.go is the Go
// form of the functions, operation for operation.
#ifdef __CUDACC__
#define SCALAR __device__ __forceinline__
#define FMA __fmaf_rn
#define SQRT __fsqrt_rn
#define FLOOR floorf
#define BITS __float_as_uint
#define FROM_BITS __uint_as_float
#else
#define SCALAR static inline __attribute__((always_inline))
#define FMA __builtin_fmaf
#define SQRT __builtin_sqrtf
#define FLOOR __builtin_floorf
typedef union { float f; unsigned u; } Word;
#define BITS(x) ((Word){.f = (x)}.u)
#define FROM_BITS(x) ((Word){.u = (x)}.f)
#endif

enum { kLoad, kStore, kProduct, kUnary, kBinary, kReduce, kGather, kWalk, kTotal };
enum { kIdentity, kRelu, kAbs, kSqrt, kFloor, kExp, kLog, kTanh, kSigmoid, kErf };
enum { kAdd, kSub, kMul, kDiv, kMax, kMin, kLess, kEqual, kIf };
enum { kPanel = 16 };

#define EACH_UNARY(X) X(kIdentity) X(kRelu) X(kAbs) X(kSqrt) X(kFloor) X(kExp) X(kLog) X(kTanh) X(kSigmoid) X(kErf)
#define EACH_BINARY(X) X(kAdd) X(kSub) X(kMul) X(kDiv) X(kMax) X(kMin) X(kLess) X(kEqual) X(kIf)
#define EACH_REDUCTION(X) X(kAdd) X(kMul) X(kMax) X(kMin)

typedef struct {
  int offset, size, outer, inner;
} Operand;

typedef struct {
  int kind, op;
  Operand out, a, b;
  int outer, n, inner, table;
} Step;

#define QUIET_NAN 0x7fc00000u

SCALAR float magnitude(float x) { return FROM_BITS(BITS(x) & 0x7fffffffu); }
SCALAR float with_sign(float y, float x) { return FROM_BITS(BITS(y) | (BITS(x) & 0x80000000u)); }

SCALAR float exponential(float x) {
  x = x > 110.0f ? 110.0f : x;
  x = x < -110.0f ? -110.0f : x;
  const float rounded = FMA(x, 1.44269504f, 12582912.0f), k = rounded - 12582912.0f;
  const float r = FMA(k, -1.42860677e-6f, FMA(k, -0.693145752f, x));
  float p = FMA(1.98412698e-4f, r, 1.38888889e-3f);
  p = FMA(p, r, 8.33333333e-3f);
  p = FMA(p, r, 4.16666667e-2f);
  p = FMA(p, r, 0.166666667f);
  p = FMA(p, r, 0.5f);
  p = FMA(p, r, 1.0f);
  p = FMA(p, r, 1.0f);
  const unsigned exponents = BITS(rounded) - 0x4b400000u + 254, half = exponents >> 1;
  return p * FROM_BITS(half << 23) * FROM_BITS((exponents - half) << 23);
}

SCALAR float logarithm(float x) {
  const unsigned bits = BITS(x * (x < 1e-30f ? 1073741824.0f : 1.0f)) + (0x3f800000u - 0x3f3504f3u);
  const float e = (float)(int)(bits >> 23) - (x < 1e-30f ? 157.0f : 127.0f);
  const float f = FROM_BITS((bits & 0x7fffffu) + 0x3f3504f3u) - 1.0f, s = f / (2.0f + f), z = s * s;
  float p = FMA(0.222222222f, z, 0.285714286f);
  p = FMA(p, z, 0.4f);
  p = FMA(p, z, 0.666666667f);
  float y = FMA(e, 0.693147181f, FMA(s * z, p, s + s));
  y = x < FROM_BITS(0x7f800000u) ? y : x;
  y = x == 0 ? FROM_BITS(0xff800000u) : y;
  return x < 0 ? FROM_BITS(QUIET_NAN) : y;
}

SCALAR float hyperbolic_tangent(float x) {
  const float a = magnitude(x), z = a * a;
  float p = FMA(0.0218694885f, z, -0.053968254f);
  p = FMA(p, z, 0.133333333f);
  p = FMA(p, z, -0.333333333f);
  const float small = FMA(a * z, p, a), large = 1.0f - 2.0f / (exponential(a + a) + 1.0f);
  return with_sign(a < 0.3f ? small : large, x);
}

SCALAR float error_function(float x) {
  const float a = magnitude(x), t = 1.0f / FMA(0.3275911f, a, 1.0f);
  float p = FMA(1.061405429f, t, -1.453152027f);
  p = FMA(p, t, 1.421413741f);
  p = FMA(p, t, -0.284496736f);
  p = FMA(p, t, 0.254829592f);
  return with_sign(magnitude(FMA(-(p * t), exponential(-(a * a)), 1.0f)), x);
}

SCALAR float unary(int op, float x) {
  switch (op) {
    case kRelu: return x < 0 ? 0.0f : x;
    case kAbs: return magnitude(x);
    case kSqrt: return SQRT(x);
    case kFloor: return FLOOR(x);
    case kExp: return exponential(x);
    case kLog: return logarithm(x);
    case kTanh: return hyperbolic_tangent(x);
    case kSigmoid: return 1.0f / (1.0f + exponential(-x));
    case kErf: return error_function(x);
    default: return x;
  }
}

SCALAR float binary(int op, float a, float b) {
  switch (op) {
    case kAdd: return a + b;
    case kSub: return a - b;
    case kMul: return a * b;
    case kDiv: return a / b;
    case kMax: return ((a > b) | (a != a)) ? a : b;
    case kMin: return ((a < b) | (a != a)) ? a : b;
    case kLess: return a < b ? 1.0f : 0.0f;
    case kEqual: return a == b ? 1.0f : 0.0f;
    default: return b != 0 ? a : 0.0f;
  }
}
