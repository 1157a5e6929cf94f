#!/usr/bin/env bash
# The GPU tests, and the GPU benchmarks beside their baselines. It exits with 1 on a failure or a missed target.
#
#   bench/gpu.sh [PART...]               everything below, on a machine that has it all
#   bench/gpu.sh build DIR [PART...]     where there is Go: writes the programs to DIR
#   bench/gpu.sh check DIR [PART...]     where there is a GPU, nvcc and Python: the tests, side by side
#   bench/gpu.sh measure DIR [PART...]   there, after check: the benchmarks, one at a time
#   bench/gpu.sh run DIR [PART...]       check, then measure
#
# A part is a file in bench/gpu.d; by default all are taken. Some read ../shared. CORES says which cores both sides
# of a comparison get, REPEAT of how many runs a job's rate is the median, and LIMIT the seconds that a step may take.
export ATHRUN_TEST_GPU=1 CUDA_VISIBLE_DEVICES=${CUDA_VISIBLE_DEVICES:-0}
go=(go run ./cmd/withcuda go)
: "${CORES:=0-5}" "${LIMIT:=200}"

# build_baseline NAME FLAG...: compiles bench/baselines/NAME.cu, unless that has been done. Parts may ask at the same time.
build_baseline() {
  flock 4
  [ "$bin/$1" -nt "bench/baselines/$1.cu" ] || nvcc -O3 -arch=native -std=c++20 "bench/baselines/$1.cu" "${@:2}" -o "$bin/$1"
} 4>"$bin/$1.lock"

. "$(dirname "$0")/parts.sh"
