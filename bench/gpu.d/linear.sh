# The linear transform beside its C++ baselines, and the three ways of noticing a launch's end.
build() { build_athrun; }

check() { build_baseline linear_transform -Xcompiler -march=native; }

measure() {
  must limited taskset -c "$CORES" "$bin/linear_transform" 4 | tee "$work/baseline.txt"
  while read -r name _ events _; do rate[$name]=$events; done <"$work/baseline.txt"

  local shipped=joboptions/linear_transform_task.yaml batched=joboptions/linear_transform_batched.yaml
  time_job shipped $shipped
  for completion in poll blocking callback; do
    time_job "shipped $completion" $shipped --evt-max 100000 --set CUDAKernelRunnerSvc.Completion=$completion
    time_job "256 slots $completion" $batched --set CUDAKernelRunnerSvc.Completion=$completion
  done
  for placement in cpu adaptive; do
    time_job "shipped $placement" $shipped --evt-max 500000 --set CUDAKernelRunnerSvc.Placement=$placement
    time_job "256 slots $placement" $batched --set CUDAKernelRunnerSvc.Placement=$placement
  done
  for name in shipped "shipped poll"; do
    ratio "at least 7" "$name" per-task
    ratio "at least 1" "$name" pooled
  done
  ratio "at least 1.5" "256 slots poll" batched
  for name in shipped "256 slots"; do ratio "at least 0.9" "$name adaptive" "$name cpu" "$name poll"; done
}
