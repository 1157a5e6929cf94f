# Compiled kernels against hand-written CUDA, and the start-up of 50 kernels.
build() { build_tests kernel/testdata/speed kernel/testdata/startup; }

run() {
  must run_tests kernel/testdata/speed -test.run='^$' -test.bench=GPU -test.benchtime=41x
  must run_tests kernel/testdata/startup -test.run='^$' -test.bench=GPU -test.benchtime=1x
}
