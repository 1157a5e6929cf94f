//go:build cuda

#include "cublas.h"

#include <dlfcn.h>
#include <stddef.h>

static const char* (*error_text)(int);
static int (*create)(uintptr_t*);
static int (*destroy)(uintptr_t);
static int (*set_stream)(uintptr_t, uintptr_t);
static int (*gemm[4])(uintptr_t, int, int, int64_t, int64_t, int64_t, const void*, uint64_t, int64_t, uint64_t,
                      int64_t, const void*, uint64_t, int64_t);

const char* athrun_blas_load(const char* path) {
  void* library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
  int found = library && (error_text = dlsym(library, "cublasGetStatusString")) &&
              (create = dlsym(library, "cublasCreate_v2")) && (destroy = dlsym(library, "cublasDestroy_v2")) &&
              (set_stream = dlsym(library, "cublasSetStream_v2")) &&
              (gemm[0] = dlsym(library, "cublasSgemm_v2_64")) && (gemm[1] = dlsym(library, "cublasDgemm_v2_64")) &&
              (gemm[2] = dlsym(library, "cublasCgemm_v2_64")) && (gemm[3] = dlsym(library, "cublasZgemm_v2_64"));
  return found ? NULL : dlerror();
}

const char* athrun_blas_error_text(int status) { return error_text(status); }
int athrun_blas_create(uintptr_t* handle) { return create(handle); }
int athrun_blas_destroy(uintptr_t handle) { return destroy(handle); }
int athrun_blas_set_stream(uintptr_t handle, uintptr_t stream) { return set_stream(handle, stream); }

static int operation(char trans) { return trans == 'N' ? 0 : trans == 'T' ? 1 : 2; }

int athrun_blas_gemm(uintptr_t handle, int scalar, char trans_a, char trans_b, int64_t m, int64_t n, int64_t k,
                     double alpha_re, double alpha_im, uint64_t a, int64_t lda, uint64_t b, int64_t ldb,
                     double beta_re, double beta_im, uint64_t c, int64_t ldc) {
  // A real routine reads the first of a pair. cuBLAS aligns a complex number to its whole size.
  _Alignas(16) const double wide[] = {alpha_re, alpha_im, beta_re, beta_im};
  _Alignas(8) const float narrow[] = {alpha_re, alpha_im, beta_re, beta_im};
  const void *alpha = wide, *beta = wide + 2;
  if (scalar % 2 == 0) alpha = narrow, beta = narrow + 2;
  return gemm[scalar](handle, operation(trans_a), operation(trans_b), m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}
