# Tracking with default options: beside its own vectorised CPU path, on 3 threads and on 14, and beside the
# first release with its tuned job file, if RELEASE names that program.
build() { build_athrun; }

measure() {
  local tracking=(joboptions/tracking.yaml --set HistogramSvc.Plots=[]) threads
  time_job cpu "${tracking[@]}" --evt-max 2000 --device cpu
  time_job default "${tracking[@]}" --evt-max 200000
  ratio "at least 5" default cpu

  local CORES=${ALL_CORES:-0-15}
  for threads in 3 14; do
    time_job "$threads threads" "${tracking[@]}" --evt-max 250000 --threads $threads
  done
  ratio "at least 0.9" "3 threads" "14 threads"
  [ -n "${RELEASE:-}" ] || return 0
  program=$RELEASE time_job "release, 14 threads" tracking --set HistogramSvc.Plots=[] --evt-max 20000 --threads 14
  ratio "at least 1" "14 threads" "release, 14 threads"
}
