# The kernel compiler: every part of the language and of the maths gives the CPU's bits.
packages=(kernel/internal/corpus kernel/internal/mathcheck)

build() { build_tests "${packages[@]}"; }

run() {
  must run_tests kernel/internal/corpus &
  must run_tests kernel/internal/mathcheck -samples=200000 &
  wait
}
