# Tracking with default options: beside its own vectorised CPU path, on 3 threads and on 14, and beside the
# first release with its tuned job file, if RELEASE names that program.
build() { build_athrun; }

run() {
  local options=(--set StreamPoolSvc.Devices=[0] --set HistogramSvc.Plots=[]) threads
  local tracking=(joboptions/tracking.yaml "${options[@]}")
  measure cpu "${tracking[@]}" --evt-max 2000 --device cpu
  measure default "${tracking[@]}" --evt-max 100000
  ratio 5 default cpu

  local CORES=${ALL_CORES:-0-15}
  for threads in 3 14; do
    measure "$threads threads" "${tracking[@]}" --evt-max 150000 --threads $threads
  done
  ratio 0.9 "3 threads" "14 threads"
  [ -n "${RELEASE:-}" ] || return 0
  program=$RELEASE measure "release, 14 threads" tracking "${options[@]}" --evt-max 20000 --threads 14
  ratio 1 "14 threads" "release, 14 threads"
}
