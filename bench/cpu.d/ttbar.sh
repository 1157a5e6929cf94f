# The top-pair job beside RDataFrame, on 2 million events. ATHRUN_TEST_PYTHON, which has uproot, makes them.
build() {
  [ ! -d "$bin/samples" ] || return 0
  "${ATHRUN_TEST_PYTHON:-python3}" "$shared/ttbar/make_samples.py" "$work/samples" 2000000 && mv "$work/samples" "$bin"
}

measure() { limited bench/ttbar.py "$bin/samples" --work "$bin/analysis"; }
