# Event views: the trigger of regions.yaml with default options, beside one algorithm that takes all of an event's
# regions in single tasks.
build() { build_athrun; }

# This also compiles the second job's kernels.
check() { job bench/regions_at_once.yaml --evt-max 100 --device gpu; }

measure() {
  local CORES=${ALL_CORES:-0-15} options=(--set HistogramSvc.Plots=[] --threads 0 --evt-max 150000)
  time_job views joboptions/regions.yaml "${options[@]}"
  time_job "at once" bench/regions_at_once.yaml "${options[@]}"
  ratio "at least 0.8" views "at once"
}
