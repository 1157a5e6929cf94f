// Package cub calls CUB's sort, as a user's library would, for the runner's tests. nvcc builds sort.cu as they run.
package cub
