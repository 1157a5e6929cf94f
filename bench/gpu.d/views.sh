# Event views: the trigger of regions.yaml with default options, beside one algorithm that takes all of an event's
# regions in single tasks. Also the cost of an empty algorithm in a view, which needs no GPU.
build() {
  build_athrun
  build_tests examples/tracking services/kernelrunnersvc services/avalancheschedulersvc
}

run() {
  must run_tests examples/tracking -test.run GPURegions
  must run_tests services/kernelrunnersvc -test.run 'View'
  must run_tests services/avalancheschedulersvc -test.run '^$' -test.bench Views -test.benchtime 5000000x

  local CORES=${ALL_CORES:-0-15} options=(--set StreamPoolSvc.Devices=[0] --set HistogramSvc.Plots=[] --threads 0 --evt-max 100000)
  measure views joboptions/regions.yaml "${options[@]}"
  measure "at once" bench/regions_at_once.yaml "${options[@]}"
  ratio 0.8 views "at once"
}
