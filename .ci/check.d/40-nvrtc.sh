# Every kernel in the repository compiles for a GPU with both supported versions of NVRTC.
withcuda go test -c -o "$work/nvrtc.test" ./internal/device/cuda
for version in 12 13; do
  CUDA_HOME=$CI_TOOLS/cuda$version ATHRUN_TEST_NVRTC=$version ATHRUN_CACHE=$CI_TOOLS/kernels \
    withkernels "$work/nvrtc.test" -test.skip '^TestGPU'
done
