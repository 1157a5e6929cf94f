# The tests of the devices, the runner and the examples, with real faults among them.
packages=(core core/device services/kernelrunnersvc examples/linear_transform examples/tracking examples/adl)

build() { build_athrun && build_tests "${packages[@]}"; }

run() {
  for package in "${packages[@]}"; do
    must run_tests "$package" -test.run='GPU|./GPU' &
  done
  wait
  "$bin/athrun" devices | must grep '^GPU 0: '
  CUDA_VISIBLE_DEVICES= "$bin/athrun" devices | must grep '^No GPU: .*CUDA_VISIBLE_DEVICES'
}
