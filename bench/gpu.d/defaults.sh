# Jobs with default options beside the same with options set by hand, the CPU among them.
build() { build_athrun; }

# versus NAME EVENTS CPU_EVENTS GPU_EVENTS "SLOTS..." ARGUMENT...: the numbers of events give each run a second or two.
versus() {
  local name=$1 events=$2 common=("${@:6}") slots others=()
  time_job "$name default" "${common[@]}" --evt-max "$events"
  mkdir -p "$work/output"
  cp -r "$work/output" "$work/default"
  set_by_hand cpu "$3" --device cpu
  for slots in $5; do
    set_by_hand "gpu $slots" "$4" --device gpu --set EventDataSvc.EventSlots="$slots"
  done
  rm -rf "$work/default" "$work/output"
  ratio "at least 0.9" "$name default" "${others[@]}"
}

# set_by_hand LABEL EVENTS ARGUMENT...: with as many events as the default's run, it must give the same histograms.
set_by_hand() {
  others+=("$name $1")
  time_job "$name $1" "${common[@]}" --evt-max "$2" "${@:3}"
  [ "$2" != "$events" ] || must diff -r "$work/default" "$work/output"
}

measure() {
  local quiet=(--set HistogramSvc.Plots=[] --log-level error)
  CLUE_HITS=$shared/clue/toyDetector_1000.csv versus "clue 100k" 15000 60 15000 "8 32" joboptions/clue.yaml "${quiet[@]}"
  CLUE_HITS=$shared/clue/toyDetector_10000.csv versus "clue 1M" 3600 4 3600 "6 16" joboptions/clue.yaml "${quiet[@]}"
  versus tracking 200000 1000 200000 "64 256" joboptions/tracking.yaml "${quiet[@]}"

  for _ in {1..700}; do echo "$sample"; done >"$work/adl.list"
  versus adl 7000000 7000000 1000000 256 joboptions/adl.yaml --input "$work/adl.list" "${quiet[@]}"

  # The example's own job files keep their options, so this one has none.
  echo 'ApplicationMgr: {TopAlg: [LinearTransformTaskExampleAlg]}' >"$work/linear.yaml"
  versus linear 1500000 1500000 700000 256 "$work/linear.yaml"
}
