# Groups of threads against hand-written CUDA, iterators against their pasted twin, and loops of variable length.
build() { build_tests kernel/testdata/speed; }

run() {
  must run_tests kernel/testdata/speed -test.run='^$' -test.bench=OnDevice -test.benchtime=41x
  must run_tests kernel/testdata/speed -test.run='^$' -test.bench=OnHost -test.benchtime=301x
}
