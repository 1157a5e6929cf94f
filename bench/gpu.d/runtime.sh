# The tests of the devices, the runner and the examples, with real faults among them.
build() { build_athrun && build_tests core core/device services/kernelrunnersvc examples/{linear_transform,tracking,adl}; }

check() {
  must run_tests services/kernelrunnersvc &
  must run_tests core -test.run='Array|Elements' &
  must run_tests core/device -test.run='GPU|./GPU' &
  for package in examples/{linear_transform,tracking,adl}; do
    must run_tests "$package" -test.run=GPU &
  done
  wait
  "$bin/athrun" devices | must grep '^GPU 0: '
  CUDA_VISIBLE_DEVICES= "$bin/athrun" devices | must grep '^No GPU: .*CUDA_VISIBLE_DEVICES'
}
