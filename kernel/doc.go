// Package kernel holds the data and the tasks of kernels: Go functions, marked //athrun:kernel,
// that run vectorised on the CPU or on a GPU with the same result to the bit.
package kernel
