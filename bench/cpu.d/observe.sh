# What the hooks, the report, the profile and the trace cost an algorithm.
build() { build_tests internal/event/timeline cmd/athrun/cli; }

measure() {
  run_benchmarks internal/event/timeline Hooks 0.5s -test.benchmem
  run_benchmarks cmd/athrun/cli Observed 10000x
  run_benchmarks cmd/athrun/cli 'Observed/summary|Observed/trace' 300x # a trace is full after about 350 events
}
