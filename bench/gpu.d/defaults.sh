# Jobs with default options beside the same with options set by hand, the CPU among them. All must give the
# same histograms. CLUE_DATA is the folder of k4Clue's toyDetector files, and ADL_FILE the 10,000 CMS events.
build() { build_athrun; }

# versus NAME EVENTS CPU_EVENTS "SLOTS..." ARGUMENT...
versus() {
  local name=$1 events=$2 common=("${@:5}") slots others=("$1 cpu")
  measure "$name default" "${common[@]}" --evt-max "$events"
  mv "$work/output" "$work/default"
  for slots in $4; do
    others+=("$name gpu $slots")
    measure "$name gpu $slots" "${common[@]}" --evt-max "$events" --device gpu --set EventDataSvc.EventSlots="$slots"
    must same_histograms "$work/default"
  done
  measure "$name cpu" "${common[@]}" --evt-max "$3" --device cpu
  [ "$3" != "$events" ] || must same_histograms "$work/default"
  rm -rf "$work/default" "$work/output"
  ratio 0.9 "$name default" "${others[@]}"
}

# same_histograms FOLDER: those of the latest job are the same bytes.
same_histograms() { diff -r "$1" "$work/output"; }

run() {
  local data=${CLUE_DATA:-../shared/clue} quiet=(--set HistogramSvc.Plots=[] --set StreamPoolSvc.Devices=[0]) n
  CLUE_HITS=$data/toyDetector_1000.csv versus "clue 100k" 12000 100 "8 32" joboptions/clue.yaml "${quiet[@]}"
  CLUE_HITS=$data/toyDetector_10000.csv versus "clue 1M" 1500 8 "6 16" joboptions/clue.yaml "${quiet[@]}"
  versus tracking 100000 1000 "64 256" joboptions/tracking.yaml "${quiet[@]}"

  mkdir "$work/adl"
  for n in {100..249}; do cp "${ADL_FILE:-../shared/data/Run2012B_SingleMu_10000.root}" "$work/adl/$n.root" || return; done
  versus adl 1500000 1500000 256 joboptions/adl.yaml --input "$work/adl/*.root" "${quiet[@]}"

  # The example's own job files keep their options, so this one has none.
  echo 'ApplicationMgr: {TopAlg: [LinearTransformTaskExampleAlg]}' >"$work/linear.yaml"
  versus linear 1000000 1000000 256 "$work/linear.yaml" --set StreamPoolSvc.Devices=[0]
}
