// What gorgonia.org/cu lacks. Handles are passed as integers, as cu's C types are private to it.
#pragma once
#include <stddef.h>
#include <stdint.h>

// athrun_load opens a library for the whole process, and returns NULL or why it could not.
const char* athrun_load(const char* path);
int athrun_init(void);
const char* athrun_error_text(int status);
int athrun_alloc_pinned(size_t bytes, uint64_t* address);
int athrun_launch(uintptr_t function, uintptr_t stream, unsigned gx, unsigned gy, unsigned gz,
                  unsigned bx, unsigned by, unsigned bz, void* params, size_t bytes);
int athrun_query(uintptr_t event);
int athrun_signal(uintptr_t stream, uintptr_t handle);
// athrun_nvrtc is an NVRTC's version, and the architectures that it compiles for.
typedef struct {
  int major, minor, count, archs[256];
} athrun_nvrtc;
// athrun_open_nvrtc opens a library privately and describes it, and returns NULL or why it could not.
const char* athrun_open_nvrtc(const char* path, athrun_nvrtc* found);
// athrun_cubin returns the size of a program's machine code, and copies it if code is not NULL.
size_t athrun_cubin(uintptr_t program, void* code);
