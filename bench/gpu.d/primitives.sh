# Scans, sorts and the other operations on whole arrays: their tests, and their speed beside CUB.
build() { build_tests kernel/reduce; }

check() {
  must build_baseline primitives &
  must run_tests kernel/reduce
  wait
}

measure() {
  export ATHRUN_TEST_CUB=$work/cub.txt
  must limited "$bin/primitives" | tee "$ATHRUN_TEST_CUB"
  run_benchmarks kernel/reduce GPU 1x
  judge_benchmarks GPU x-time-of-CUB "at most 1.3"
}
