// Package cuda drives NVIDIA GPUs through gorgonia.org/cu, under the build tag cuda. The driver and
// NVRTC are loaded at run time, so the same binary starts on a node that has neither. Package
// internal/device/toolkit supplies the compiler flags that this needs.
package cuda
