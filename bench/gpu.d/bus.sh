# The batched linear transform, with every task on the GPU, as the threads grow.
build() { build_athrun; }

run() {
  local CORES=${ALL_CORES:-0-15} threads
  rate[bus limit]=1370000 # 54.7 GB/s each way
  for threads in 4 8 14; do
    measure "$threads threads" joboptions/linear_transform_batched.yaml --set CUDAStreamPoolSvc.Devices=[0] --threads $threads
  done
  ratio 0.7 "8 threads" "bus limit"
  ratio 1 "14 threads" "8 threads"
}
