# Work that idle workers take over: costly events after cheap ones, and one large task.
build() { build_tests services/eventloopmgr services/kernelrunnersvc; }

measure() {
  run_benchmarks services/eventloopmgr CostlyAfterCheap 1x
  judge_benchmarks CostlyAfterCheap times-alone "at most 1.3"
  run_benchmarks services/kernelrunnersvc Sharing/1000steps 1x
  judge_benchmarks Sharing speed-up "at least $(awk "BEGIN { print 10 / 16 * $(nproc) }")"
}
