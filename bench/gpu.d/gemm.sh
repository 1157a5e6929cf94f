# The tiled matrix product: its tests and its example, then its speed beside cuBLAS and cublasXt.
build() { build_tests kernel/gemm && build_athrun; }

check() {
  must build_baseline gemm -lcublas &
  must job joboptions/tiled_gemm.yaml --device gpu --evt-max 1 --set Product.Size=8000 &
  must run_tests kernel/gemm -test.run=GPU
  wait
}

measure() {
  must limited "$bin/gemm" | tee "$work/baseline.txt"
  run_benchmarks kernel/gemm 'GPU/^(default|budget|unpinned|callbacks)$' 3x
  rate[cuBLAS on device]=$(awk '/^cuBLAS/ { print $4 }' "$work/baseline.txt")
  for name in default budget unpinned; do rate[$name]=$(awk "/Multiply.$name/ { print \$5 }" "$work/benchmarks"); done
  ratio "at least 0.88" default "cuBLAS on device"
  ratio "at least 0.7" budget "cuBLAS on device"
  ratio none unpinned "cuBLAS on device"
  judge_benchmarks GPUMultiply of-product-alone "at most 1.3"
}
