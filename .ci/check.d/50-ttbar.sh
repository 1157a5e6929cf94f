# The top-pair example gives its reference's 200 histograms, on any number of threads and from shards, and pyhf fits them.
export TTBAR=$work/ttbar
python=("$ATHRUN_TEST_FIT_PYTHON" -B)
"${python[@]}" ../shared/ttbar/make_samples.py "$TTBAR"
"${python[@]}" ../shared/ttbar/reference.py "$TTBAR" >"$TTBAR/answers.json"

athrun joboptions/ttbar.yaml --log-level warning --threads 1 --output-dir "$TTBAR/single"
"${python[@]}" .ci/ttbar.py "$TTBAR/single/histograms.root" "$TTBAR/answers.json"

athrun joboptions/ttbar.yaml --log-level warning --threads 5 --output-dir "$TTBAR/threads"
athrun submit joboptions/ttbar.yaml --shards 5 --wait --output-dir "$TTBAR/shards" >/dev/null
diff -r "$TTBAR/single" "$TTBAR/threads"
diff -r --exclude batch "$TTBAR/single" "$TTBAR/shards"
