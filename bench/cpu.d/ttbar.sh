# The top-pair job beside RDataFrame, on 2 million events.
build() { [ -d "$bin/samples" ] || { "$shared/ttbar/make_samples.py" "$work/samples" 2000000 && mv "$work/samples" "$bin"; }; }

measure() { limited bench/ttbar.py "$bin/samples" --work "$bin/analysis"; }
