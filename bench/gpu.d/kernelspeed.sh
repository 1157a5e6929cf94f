# Compiled kernels against hand-written CUDA, and the start-up of 50 kernels.
build() { build_tests bench/kernels kernel/internal/startup; }

run() {
  must run_tests bench/kernels -test.run='^$' -test.bench=GPU -test.benchtime=41x
  must run_tests kernel/internal/startup -test.run='^$' -test.bench=GPU -test.benchtime=1x
}
