# Groups of threads against hand-written CUDA, and iterators against their pasted twin.
build() { build_tests kernel/testdata/speed; }

measure() {
  run_benchmarks kernel/testdata/speed OnDevice 41x
  judge_benchmarks Forms x-time-of-CUDA "at most 1.15"
  judge_benchmarks Forms x-time-of-pasted "at most 1.03"
}
