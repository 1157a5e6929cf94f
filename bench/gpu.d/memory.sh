# Host and device memory over 10 million tasks.
build() { build_athrun; }

measure() {
  "$bin/athrun" joboptions/linear_transform_batched.yaml --evt-max 10000000 --log-level warning \
    --set Transform.ArraySize=1000 --set CUDAKernelRunnerSvc.MaxMappedBytes=0 &
  local pid=$! host
  while sleep 1 && host=$(ps -o rss= $pid) && [ "$host" -gt 0 ]; do
    echo "host $((host / 1024)) MiB, device $(nvidia-smi -i 0 --query-gpu=memory.used --format=csv,noheader)"
  done
  wait $pid
}
