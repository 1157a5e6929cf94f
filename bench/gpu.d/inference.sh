# Inference: its tests, then deep_sets.onnx with default options beside the CPU and PyTorch. MODELS is the folder of the
# reference models, and ATHRUN_TEST_MODELS a Python with torch, onnx and onnxruntime.
build() { build_tests internal/models services/inferencesvc && cp -f "${MODELS:-../shared/models}"/{dense,deep_sets}.onnx "$bin"; }

# score NAME EVENTS SETTINGS: keeps the median rate of a job on 4 threads.
score() {
  local line
  line=$(timeout -s QUIT 60 taskset -c "$CORES" "$bin/inferencesvc.test" -test.run='^$' -test.bench=Job/deep_sets -test.benchtime="$2x" \
    -test.count="$REPEAT" -models="$bin" -set="AvalancheSchedulerSvc.ThreadPoolSize=4 $3" | grep rows/s |
    sed -E 's/.* ([0-9]+) rows\/s.*/\1 &/' | sort -n | sed -n "$((REPEAT / 2 + 1))p")
  read -r "rate[$1]" line <<<"$line"
  echo "$1: $line"
  [ -n "$line" ]
}

run() {
  export ATHRUN_TEST_MODELS=${ATHRUN_TEST_MODELS:-python3}
  local cases="operators ensembles $bin/dense.onnx $bin/deep_sets.onnx"
  "$ATHRUN_TEST_MODELS" -c 'import xgboost' 2>/dev/null && cases+=" boosters"
  must run_tests services/inferencesvc &
  must run_tests internal/models -test.run=Scores -test.v -cases="$cases" | grep -v ' INFO \|=== '
  wait
  score cpu 20000 ApplicationMgr.Device=cpu && score default 500000 "" || return
  ratio 12 default cpu
  read -r "rate[PyTorch on the device]" "rate[PyTorch with copies]" < <("$ATHRUN_TEST_MODELS" bench/baselines/deep_sets.py "$bin/deep_sets.onnx") || return
  ratio none default "PyTorch on the device"
  ratio none default "PyTorch with copies"
}
