//go:build cuda

#define _GNU_SOURCE
#include "supplement.h"

#include <cuda.h>
#include <dlfcn.h>
#include <nvrtc.h>

#include "_cgo_export.h"

// cu calls cuInit as it is initialised, and exits if that fails. The linker sends that call here.
CUresult __wrap_cuInit(unsigned flags) { return CUDA_SUCCESS; }

const char* athrun_load(const char* path) {
  return dlopen(path, RTLD_LAZY | RTLD_GLOBAL) ? NULL : dlerror();
}

int athrun_init(void) {
  CUresult (*init)(unsigned) = dlsym(RTLD_DEFAULT, "cuInit");
  return init ? init(0) : CUDA_ERROR_NOT_FOUND;
}

const char* athrun_error_text(int status) {
  const char* text = NULL;
  cuGetErrorString(status, &text);
  return text;
}

int athrun_alloc_pinned(size_t bytes, uint64_t* address) {
  return cuMemHostAlloc((void**)address, bytes, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
}

int athrun_launch(uintptr_t function, uintptr_t stream, unsigned gx, unsigned gy, unsigned gz,
                  unsigned bx, unsigned by, unsigned bz, void* params, size_t bytes) {
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, params, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes, CU_LAUNCH_PARAM_END};
  return cuLaunchKernel((CUfunction)function, gx, gy, gz, bx, by, bz, 0, (CUstream)stream, NULL, bytes ? extra : NULL);
}

// cu's Query allocates its "not ready", which a polling loop gets millions of times.
int athrun_query(uintptr_t event) { return cuEventQuery((CUevent)event); }

static void send_signal(void* handle) { athrunSignal((uintptr_t)handle); }

int athrun_signal(uintptr_t stream, uintptr_t handle) {
  return cuLaunchHostFunc((CUstream)stream, send_signal, (void*)handle);
}

const char* athrun_open_nvrtc(const char* path, athrun_nvrtc* found) {
  void* library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
  if (!library) return dlerror();
  nvrtcResult (*version)(int*, int*) = dlsym(library, "nvrtcVersion");
  nvrtcResult (*count)(int*) = dlsym(library, "nvrtcGetNumSupportedArchs");
  nvrtcResult (*archs)(int*) = dlsym(library, "nvrtcGetSupportedArchs");
  if (!version || !count || !archs) return "the library is not NVRTC 12 or later";
  if (version(&found->major, &found->minor) || count(&found->count) ||
      found->count > sizeof found->archs / sizeof(int) || archs(found->archs))
    return "the library does not say what it supports";
  return NULL;
}

size_t athrun_cubin(uintptr_t program, void* code) {
  size_t bytes = 0;
  if (nvrtcGetCUBINSize((nvrtcProgram)program, &bytes)) return 0;
  return code && nvrtcGetCUBIN((nvrtcProgram)program, code) ? 0 : bytes;
}
