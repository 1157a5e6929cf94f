# The trace and the report on a GPU, and what they cost.
build() { build_athrun && build_tests cmd/athrun/cli; }

check() {
  must job joboptions/tracking.yaml --device gpu --evt-max 1000 --trace "$work/tracking.json" --report "$work/tracking.html" &
  must run_tests cmd/athrun/cli -test.run=GPU
  wait
}

measure() {
  local batched=joboptions/linear_transform_batched.yaml
  time_job plain $batched --evt-max 300000
  time_job report $batched --evt-max 300000 --report "$work/linear.html"
  time_job "short plain" $batched --evt-max 30000
  time_job "short trace" $batched --evt-max 30000 --trace "$work/linear.json"
  ratio none report plain
  ratio none "short trace" "short plain"
}
