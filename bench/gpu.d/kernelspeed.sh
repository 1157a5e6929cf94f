# Compiled kernels against hand-written CUDA.
build() { build_tests kernel/testdata/speed; }

measure() {
  run_benchmarks kernel/testdata/speed GPU 41x
  judge_benchmarks GPU x-time-of-CUDA "at most 1.1"
  judge_benchmarks GPU %-of-copy "at least 80"
}
