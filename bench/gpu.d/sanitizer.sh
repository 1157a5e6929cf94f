# compute-sanitizer on every example that uses a GPU.
build() { build_athrun; }

# sanitize JOB ARGUMENT...
sanitize() {
  must limited compute-sanitizer --error-exitcode 1 "$bin/athrun" "joboptions/$1.yaml" \
    --device gpu --log-level warning --output-dir "$work/$1" "${@:2}" 2>&1 | sed "s/^/$1: /"
}

check() {
  for name in linear_transform_{task,batched,standalone} tracking clue regions jet_tagging; do
    sanitize "$name" --evt-max 100 &
  done
  sanitize adl --evt-max 1000 --input "$sample" &
  sanitize tiled_gemm --evt-max 1 --set Product.Size=1024 &
  wait
}
