# XGBoost and ONNX Runtime, whose scores InferenceSvc must equal.
conda_env models lib/python3.12/site-packages/xgboost python=3.12 py-xgboost-cpu=2.1.4 'onnxruntime=1.24.2=*cpu*' onnx=1.21.0
export ATHRUN_TEST_MODELS="$CI_TOOLS/models/bin/python"
export ATHRUN_ONNXRUNTIME="$CI_TOOLS/models/lib/python3.12/site-packages/onnxruntime/capi/libonnxruntime.so.1.24.2"
