# The kernel compiler: every part of the language and of the maths, and a whole job, give the CPU's bits.
packages=(kernel/testdata/corpus kernel/testdata/mathcheck)

build() { build_athrun && build_tests "${packages[@]}"; }

check() {
  must run_tests kernel/testdata/corpus &
  must run_tests kernel/testdata/mathcheck -samples=200000 &
  must limited "$bin/athrun" compare tracking --evt-max 200 --log-level warning --output-dir "$work/output" &
  wait
}
