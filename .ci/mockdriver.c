// A stand-in for the NVIDIA driver that describes GPUs and refuses to open them, as when another process
// has them to itself. MOCK_GPUS lists their compute capabilities: "70 90" for 7.0 and 9.0.
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>

static int gpus, archs[2];

CUresult cuInit(unsigned flags) {
  gpus = sscanf(getenv("MOCK_GPUS"), "%d %d", &archs[0], &archs[1]);
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
  *version = 13000;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  *count = gpus;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  *device = ordinal;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  snprintf(name, size, "Mock");
  return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice device) {
  *bytes = 1 << 30;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  *value = 1;
  if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) *value = archs[device] / 10;
  if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR) *value = archs[device] % 10;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) { return CUDA_ERROR_DEVICE_UNAVAILABLE; }

CUresult cuGetErrorString(CUresult status, const char** text) {
  *text = "busy";
  return CUDA_SUCCESS;
}
