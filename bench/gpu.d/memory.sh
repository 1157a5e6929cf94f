# Host and device memory over 10 million tasks, and compute-sanitizer on the examples. ADL_FILE is the 10,000 CMS events.
build() { build_athrun; }

# sanitize JOB ARGUMENT...
sanitize() {
  must timeout 100 compute-sanitizer --error-exitcode 1 "$bin/athrun" "joboptions/$1.yaml" \
    --device gpu --log-level warning --output-dir "$work/$1" "${@:2}"
}

run() {
  "$bin/athrun" joboptions/linear_transform_batched.yaml --evt-max 10000000 --log-level warning --set CUDAStreamPoolSvc.Devices=[0] \
    --set Transform.ArraySize=1000 --set CUDAKernelRunnerSvc.MaxMappedBytes=0 &
  local pid=$! host
  while sleep 1 && host=$(ps -o rss= $pid) && [ "$host" -gt 0 ]; do
    echo "host $((host / 1024)) MiB, device $(nvidia-smi -i 0 --query-gpu=memory.used --format=csv,noheader)"
  done
  must wait $pid
  for name in linear_transform_task linear_transform_batched linear_transform_standalone tracking clue; do
    sanitize "$name" --evt-max 200 &
  done
  sanitize adl --evt-max 2000 --input "${ADL_FILE:-../shared/data/Run2012B_SingleMu_10000.root}" &
  sanitize tiled_gemm --evt-max 1 --set Product.Size=1024 &
  wait
}
