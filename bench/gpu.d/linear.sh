# The linear transform beside its C++ baselines, and the three ways of noticing a launch's end.
build() { build_athrun; }

run() {
  nvcc -O3 -arch=native -std=c++20 -Xcompiler -march=native bench/baselines/linear_transform.cu -o "$work/baseline" || return
  taskset -c "$CORES" "$work/baseline" 4 | tee "$work/baseline.txt"
  while read -r name _ events _; do rate[$name]=$events; done <"$work/baseline.txt"
  rate[bus limit]=1370000 # 54.7 GB/s each way

  local shipped=(joboptions/linear_transform_task.yaml --set CUDAStreamPoolSvc.Devices=[0])
  local batched=(joboptions/linear_transform_batched.yaml --set CUDAStreamPoolSvc.Devices=[0])
  measure shipped "${shipped[@]}"
  for completion in poll blocking callback; do
    measure "shipped $completion" "${shipped[@]}" --evt-max 100000 --set CUDAKernelRunnerSvc.Completion=$completion
    measure "256 slots $completion" "${batched[@]}" --set CUDAKernelRunnerSvc.Completion=$completion
  done
  for placement in cpu adaptive; do
    measure "shipped $placement" "${shipped[@]}" --evt-max 500000 --set CUDAKernelRunnerSvc.Placement=$placement
    measure "256 slots $placement" "${batched[@]}" --set CUDAKernelRunnerSvc.Placement=$placement
  done
  for name in shipped "shipped poll"; do
    ratio 7 "$name" per-task
    ratio 1 "$name" pooled
  done
  ratio 1.5 "256 slots poll" batched
  ratio none "256 slots poll" "bus limit"
  for name in shipped "256 slots"; do ratio 0.9 "$name adaptive" "$name cpu" "$name poll"; done
}
