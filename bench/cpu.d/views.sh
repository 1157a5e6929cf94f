# An empty algorithm in views, with their making, beside the same in events.
build() { build_tests services/avalancheschedulersvc; }

measure() {
  run_benchmarks services/avalancheschedulersvc Views 5000000x
  judge_benchmarks Views ratio "at most 2"
}
