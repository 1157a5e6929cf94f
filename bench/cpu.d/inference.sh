# Models on one core, beside XGBoost and ONNX Runtime.
measure() { limited bench/inference.py "$shared/models" --work "$work"; }
