# The batched linear transform, with every task on the GPU, as the threads grow.
build() { build_athrun; }

check() { build_baseline gemm -lcublas; }

measure() {
  local CORES=${ALL_CORES:-0-15} threads
  # An event is 40,000 bytes each way.
  limited "$bin/gemm" 4000 | grep GB/s | tee "$work/bus.txt"
  rate[bus limit]=$(awk '{ printf "%d\n", $4 * 1e9 / 40000 }' "$work/bus.txt" | sort -n | head -n 1)
  for threads in 8 14; do
    time_job "$threads threads" joboptions/linear_transform_batched.yaml --threads $threads --evt-max 2000000
  done
  ratio "at least 0.7" "8 threads" "bus limit"
  ratio "at least 1" "14 threads" "8 threads"
}
