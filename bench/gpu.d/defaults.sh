# Jobs with default options beside the same with options set by hand, the CPU among them. All must give the
# same histograms.
build() { build_athrun; }

# versus NAME EVENTS CPU_EVENTS "SLOTS..." ARGUMENT...
versus() {
  local name=$1 events=$2 common=("${@:5}") slots others=("$1 cpu")
  time_job "$name default" "${common[@]}" --evt-max "$events"
  mkdir -p "$work/output"
  cp -r "$work/output" "$work/default"
  for slots in $4; do
    others+=("$name gpu $slots")
    time_job "$name gpu $slots" "${common[@]}" --evt-max "$events" --device gpu --set EventDataSvc.EventSlots="$slots"
    must same_histograms
  done
  time_job "$name cpu" "${common[@]}" --evt-max "$3" --device cpu
  [ "$3" != "$events" ] || must same_histograms
  rm -rf "$work/default" "$work/output"
  ratio "at least 0.9" "$name default" "${others[@]}"
}

# The latest job's histograms are the same bytes as those with default options.
same_histograms() { diff -r "$work/default" "$work/output"; }

measure() {
  local quiet=(--set HistogramSvc.Plots=[] --log-level error)
  CLUE_HITS=$shared/clue/toyDetector_1000.csv versus "clue 100k" 12000 60 "8 32" joboptions/clue.yaml "${quiet[@]}"
  CLUE_HITS=$shared/clue/toyDetector_10000.csv versus "clue 1M" 1200 8 "6 16" joboptions/clue.yaml "${quiet[@]}"
  versus tracking 100000 1000 "64 256" joboptions/tracking.yaml "${quiet[@]}"

  for _ in {1..150}; do echo "$sample"; done >"$work/adl.list"
  versus adl 1500000 1500000 256 joboptions/adl.yaml --input "$work/adl.list" "${quiet[@]}"

  # The example's own job files keep their options, so this one has none.
  echo 'ApplicationMgr: {TopAlg: [LinearTransformTaskExampleAlg]}' >"$work/linear.yaml"
  versus linear 700000 700000 256 "$work/linear.yaml"
}
