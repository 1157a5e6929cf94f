# Tracking on the GPU beside its own vectorised CPU path.
build() { build_athrun; }

run() {
  local tracking=(joboptions/tracking.yaml --set StreamPoolSvc.Devices=[0] --set HistogramSvc.Plots=[])
  measure cpu "${tracking[@]}" --evt-max 5000 --set KernelRunnerSvc.Placement=cpu
  for placement in gpu adaptive; do
    measure $placement "${tracking[@]}" --evt-max 40000 --set KernelRunnerSvc.Placement=$placement
  done
  ratio 5 gpu cpu
  ratio 0.9 adaptive cpu gpu
}
