# CLUE: the published answers, then its speed with default options beside hand-written CUDA.
build() { build_athrun && build_tests examples/clue; }

check() {
  must build_baseline clue &
  must run_tests examples/clue -test.run='PublishedAnswers|RandomWeights'
  wait
}

measure() {
  local file hits events lanes clue=(joboptions/clue.yaml --set HistogramSvc.Plots=[])
  for file in 1000:18000 10000:3600; do
    hits=$((${file%:*} * 100)) events=${file#*:}
    export CLUE_HITS=$shared/clue/toyDetector_${file%:*}.csv
    for lanes in 1 4; do
      must limited taskset -c "$CORES" "$bin/clue" "$CLUE_HITS" $lanes $((events * lanes / 36)) | tee "$work/clue.txt"
      read -r _ _ "rate[$hits: $lanes lanes]" _ <"$work/clue.txt"
    done
    time_job "$hits: default" "${clue[@]}" --evt-max "$events"
    time_job "$hits: 1 slot" "${clue[@]}" --evt-max $((events / 5)) --set EventDataSvc.EventSlots=1
    ratio "at least 1" "$hits: default" "$hits: 4 lanes"
    ratio "at least 0.8" "$hits: 1 slot" "$hits: 1 lanes"
  done
}
