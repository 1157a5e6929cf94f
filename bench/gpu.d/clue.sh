# CLUE with default options beside hand-written CUDA. CLUE_DATA is the folder of k4Clue's toyDetector files.
build() { build_athrun && build_tests examples/clue; }

run() {
  local data=${CLUE_DATA:-../shared/clue} file hits events lanes
  local clue=(joboptions/clue.yaml --set HistogramSvc.Plots=[])
  nvcc -O3 -arch=native -std=c++20 bench/baselines/clue.cu -o "$work/clue" &
  must run_tests examples/clue -test.run=RandomWeights
  wait $! || return
  for file in 1000:18000 10000:2400; do
    hits=$((${file%:*} * 100)) events=${file#*:}
    export CLUE_HITS=$data/toyDetector_${file%:*}.csv
    for lanes in 1 4; do
      taskset -c "$CORES" "$work/clue" "$CLUE_HITS" $lanes $((events * lanes / 36)) | tee "$work/clue.txt"
      read -r _ _ "rate[$hits: $lanes lanes]" _ <"$work/clue.txt" || return
    done
    measure "$hits: default" "${clue[@]}" --evt-max "$events"
    measure "$hits: 1 slot" "${clue[@]}" --evt-max $((events / 4)) --set EventDataSvc.EventSlots=1
    ratio 1 "$hits: default" "$hits: 4 lanes"
    ratio 0.8 "$hits: 1 slot" "$hits: 1 lanes"
  done
}
