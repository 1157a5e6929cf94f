# Inference: its tests, then deep_sets.onnx with default options beside the CPU and PyTorch.
# ATHRUN_TEST_MODELS is a Python with torch, onnx and onnxruntime.
export ATHRUN_TEST_MODELS=${ATHRUN_TEST_MODELS:-python3}

build() { build_tests internal/models services/inferencesvc; }

check() {
  local cases="ensembles $shared/models/dense.onnx $shared/models/deep_sets.onnx"
  "$ATHRUN_TEST_MODELS" -c 'import xgboost' 2>/dev/null && cases+=" boosters"
  must run_tests services/inferencesvc &
  must run_tests internal/models -test.run=Scores -cases=operators &
  must run_tests internal/models -test.run=Scores -cases="$cases"
  wait
}

# score NAME EVENTS SETTINGS: keeps the median rate of a job on 4 threads.
score() {
  run_benchmarks services/inferencesvc Job/deep_sets "$2x" -test.count="$REPEAT" -set="AvalancheSchedulerSvc.ThreadPoolSize=4 $3"
  rate[$1]=$(sed -nE 's/.*\s([0-9]+) rows\/s.*/\1/p' "$work/benchmarks" | median)
}

measure() {
  taskset -pc "$CORES" $BASHPID >/dev/null
  score cpu 20000 ApplicationMgr.Device=cpu
  score default 500000 ""
  ratio "at least 12" default cpu
  must limited "$ATHRUN_TEST_MODELS" bench/baselines/deep_sets.py "$shared/models/deep_sets.onnx" | tee "$work/torch.txt"
  read -r "rate[PyTorch on the device]" "rate[PyTorch with copies]" <"$work/torch.txt"
  ratio none default "PyTorch on the device"
  ratio none default "PyTorch with copies"
}
