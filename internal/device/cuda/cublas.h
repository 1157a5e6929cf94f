// The few calls of cuBLAS that are used, found at run time, so that building needs no cuBLAS.
#include <stdint.h>

// athrun_blas_load returns NULL, or why the library cannot be used.
const char* athrun_blas_load(const char* path);
const char* athrun_blas_error_text(int status);
int athrun_blas_create(uintptr_t* handle);
int athrun_blas_destroy(uintptr_t handle);
int athrun_blas_set_stream(uintptr_t handle, uintptr_t stream);
// athrun_blas_gemm takes matrices stored by columns. scalar is a gpu.Scalar.
int athrun_blas_gemm(uintptr_t handle, int scalar, char trans_a, char trans_b, int64_t m, int64_t n, int64_t k,
                     double alpha_re, double alpha_im, uint64_t a, int64_t lda, uint64_t b, int64_t ldb,
                     double beta_re, double beta_im, uint64_t c, int64_t ldc);
