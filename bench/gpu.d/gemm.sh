# The tiled matrix product: its tests, then its speed beside cuBLAS and cublasXt, then its example.
build() { build_tests kernel/gemm && build_athrun; }

run() {
  nvcc -O3 -arch=native -std=c++20 bench/baselines/gemm.cu -lcublas -o "$work/baseline" &
  must run_tests kernel/gemm -test.run=GPU
  wait $! || return
  "$work/baseline" | tee "$work/baseline.txt"
  must run_tests kernel/gemm -test.run='^$' -test.bench=GPU -test.benchtime=3x | sed 's/^[^ ]*: //' | tee "$work/ours.txt"
  awk 'BEGIN { target["default"] = 0.88; target["budget"] = "0.70"; target["unpinned"] = "none" }
    /^cuBLAS/ { cublas = $4 }
    /^Benchmark/ && split($1, name, "[/-]") && name[2] in target {
      printf "%-60s %6.2f   target %s\n", name[2] " / cuBLAS on device", $5 / cublas, target[name[2]] }
    /of-product-alone/ { printf "%-60s %6.2f   target at most 1.3\n", "with callbacks / alone, in time", $5 }' \
    "$work/baseline.txt" "$work/ours.txt"
  must timeout -s QUIT 60 "$bin/athrun" joboptions/tiled_gemm.yaml --device gpu --set StreamPoolSvc.Devices=[0] \
    --output-dir "$work/output" >"$work/example.txt"
  grep -E 'Product|ERROR' "$work/example.txt"
}
