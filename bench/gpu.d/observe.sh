# The trace and the report on a GPU, and what they cost. If OUT names a folder, they are kept there.
build() { build_athrun && build_tests cmd/athrun/cli; }

run() {
  must run_tests cmd/athrun/cli -test.run=GPU -test.v
  local keep=${OUT:-$work} batched=(joboptions/linear_transform_batched.yaml --set CUDAStreamPoolSvc.Devices=[0])
  measure plain "${batched[@]}" --evt-max 300000
  measure report "${batched[@]}" --evt-max 300000 --report "$keep/linear.html"
  measure "short plain" "${batched[@]}" --evt-max 30000
  measure "short trace" "${batched[@]}" --evt-max 30000 --trace "$work/linear.json"
  ratio none report plain
  ratio none "short trace" "short plain"
  must job joboptions/tracking.yaml --device gpu --evt-max 1000 --trace "$keep/tracking.json" --report "$keep/tracking.html"
}
