// The arithmetic steps of a program in C: vector.h once for each width of vector.
#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__ || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || defined(__NO_SIGNED_ZEROS__)
#define EXACT_ARITHMETIC 0
#else
#define EXACT_ARITHMETIC 1
#endif

#ifdef __clang__
#pragma STDC FP_CONTRACT OFF
#define UNROLL _Pragma("clang loop unroll(full)")
#else
#define UNROLL _Pragma("GCC unroll 16")
// The rest keeps choices as they are written, so that their loops vectorise.
#pragma GCC optimize("O3", "fp-contract=off", "no-trapping-math", "no-thread-jumps", "no-split-paths", "no-tree-sink", "no-tree-pre")
#endif

#include "step.h"

#ifdef __x86_64__
// Or GCC would load the weights again for each row.
#define IN_REGISTER(vector) __asm__("" : "+v"(vector))

#define NAMED(name) name##_wide
#define TARGET __attribute__((target("avx512f,avx512vl,avx512dq,avx512bw,avx2,fma")))
#define LANES 16
#define TILE_ROWS 8
#define VECTOR_FMA(a, b, c) __builtin_ia32_vfmaddps512_mask(a, b, c, -1, 4)
#include "vector.h"

#define NAMED(name) name##_narrow
#define TARGET __attribute__((target("avx2,fma")))
#define LANES 8
#define TILE_ROWS 4
#define VECTOR_FMA __builtin_ia32_vfmaddps256
#include "vector.h"
#else
#define IN_REGISTER(vector)
#define NAMED(name) name##_narrow
#define TARGET
#define LANES 4
#define TILE_ROWS 8
#define VECTOR_FMA(a, b, c) ((NAMED(Vector)){FMA(a[0], b[0], c[0]), FMA(a[1], b[1], c[1]), FMA(a[2], b[2], c[2]), FMA(a[3], b[3], c[3])})
#include "vector.h"
#define compute_wide compute_narrow
#endif

static void compute(int wide, const Step* s, float* work, const float* words, long rows) {
  (wide ? compute_wide : compute_narrow)(s, work, words, rows);
}
