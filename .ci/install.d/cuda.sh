# The headers and NVRTC of both supported CUDA versions. No driver and no GPU are needed.
for version in 12.6 13.0; do
  conda_env "cuda${version%.*}" targets/x86_64-linux/include/nvrtc.h \
    "cuda-version=$version" cuda-cudart-dev cuda-driver-dev cuda-nvrtc-dev
done
export CUDA_HOME="$CI_TOOLS/cuda13"
