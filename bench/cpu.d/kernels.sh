# Compiled kernels beside plain Go and hand-written C, iterators beside their pasted twin, and loops of variable length.
build() { build_tests kernel/testdata/speed; }

measure() {
  run_benchmarks kernel/testdata/speed CPU 0.7s
  judge_benchmarks 'CPU/(?:multiply|polynomial|pairMass)' x-faster-than-Go "at least 4"
  judge_benchmarks CPU x-time-of-C "at most 1.25"
  run_benchmarks kernel/testdata/speed OnHost 301x
  judge_benchmarks Iterator x-time-of-pasted "at most 1.03"
}
