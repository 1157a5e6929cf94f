// Package startup measures how long a program waits for its kernels on a GPU.
package startup
