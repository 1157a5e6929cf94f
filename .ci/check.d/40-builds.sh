# Without cgo, as on a machine that has only Go.
CGO_ENABLED=0 go run ./cmd/athrun joboptions/linear_transform_task.yaml | grep 'All task(s) executed: 10000'

# The GPU binary builds against both CUDA versions, and runs on the CPU of a machine without a GPU.
for version in 12 13; do
  export CUDA_HOME=$CI_TOOLS/cuda$version
  athrun build --cuda -o "$work/athrun-cuda"
  CUDA_VISIBLE_DEVICES= "$work/athrun-cuda" joboptions/linear_transform_task.yaml >"$work/log"
  grep 'No GPU is used: .*NVIDIA driver' "$work/log"
  grep 'All task(s) executed: 10000' "$work/log"
done
