# Scans, sorts and the other operations on whole arrays: their tests, and their speed beside CUB.
build() { build_tests kernel/reduce; }

run() {
  export ATHRUN_TEST_CUB=$work/cub.txt
  nvcc -O3 -arch=native -std=c++20 bench/baselines/primitives.cu -o "$work/cub" &
  must run_tests kernel/reduce
  wait $! && "$work/cub" | tee "$ATHRUN_TEST_CUB" || return
  must run_tests kernel/reduce -test.run='^$' -test.bench=GPU -test.benchtime=1x
}
