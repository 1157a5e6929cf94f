# The GPU binary of the newest toolkit on machines other than the one that built it.
cuda12=$(echo "$CI_TOOLS"/cuda12/targets/*-linux)
export CUDA_HOME=$CI_TOOLS/cuda13
athrun build --cuda -o "$work/athrun-cuda"

# Every function that it takes from the driver or NVRTC is in CUDA 12.
nm -Du --format=just-symbols "$work/athrun-cuda" | grep -E '^(cu|nvrtc)[A-Z]' | sort >"$work/needed"
nm -D --defined-only --format=just-symbols "$cuda12"/lib/stubs/lib{cuda,nvrtc}.so | sed 's/@.*//' | sort >"$work/offered"
grep -qx cuEventElapsedTime "$work/needed"
comm -23 "$work/needed" "$work/offered" | sed 's/^/CUDA 12 lacks /' | grep . && exit 1

# No other function may be missing.
mkdir -p "$work/missing" "$work/driver"
cat >"$work/missing/main.go" <<'END'
package main

// void misspelt(void);
import "C"
import _ "github.com/athrun/athrun/core/device"

func main() { C.misspelt() }
END
withcuda go build -o "$work/missing/" "$work/missing/main.go" 2>"$work/log" && exit 1
grep 'undefined reference to .misspelt' "$work/log"

# GPUs that are busy or too old leave the job to the CPU, unless it demands one.
cc -shared -fPIC -I"$cuda12/include" -o "$work/driver/libcuda.so.1" .ci/mockdriver.c
export LD_LIBRARY_PATH=$work/driver MOCK_GPUS
job() { "$work/athrun-cuda" linear_transform_task --evt-max 10 --output-dir "$work/output" "$@" >"$work/log" 2>&1; }
for case in '90:opening GPU 0: busy' '70:GPU 0 (Mock) is too old: NVRTC 13' '70 90:opening GPU 1: busy'; do
  MOCK_GPUS=${case%%:*}
  job
  grep "No GPU is used: .*${case#*:}" "$work/log"
  grep -q 'All task(s) executed: 10' "$work/log"
  job --device gpu && exit 1
  grep -q "the device is to be gpu, but .*${case#*:}" "$work/log"
done
job --set 'CUDAStreamPoolSvc.Devices=[2]' && exit 1
grep 'there is no GPU 2' "$work/log"

# An older NVRTC is taken if the first cannot compile for a GPU.
MOCK_GPUS='90 70' LD_LIBRARY_PATH=$work/driver:$cuda12/lib "$work/athrun-cuda" devices | grep '^GPU 1: Mock'
