# Shards that ran on the GPU and shards that did not must merge into the files of a single run on the CPU.
build() { build_athrun; }

check() {
  local common=(joboptions/tracking.yaml --evt-max 200 --log-level warning)
  local submit=(limited "$bin/athrun" submit "${common[@]}" --shards 4 --parallel 2 --output-dir "$work/merged" --wait)
  job "${common[@]}" --device cpu --output-dir "$work/single" &&
    "${submit[@]}" --device gpu &&
    rm -r "$work"/merged/batch/shards/{1,2} &&
    "${submit[@]}" --device cpu --summary "$work/summary.json" &&
    diff -r --exclude=batch "$work/single" "$work/merged" &&
    echo "the same files, with $(field gpu) of $(field all) tasks on the GPU" &&
    [ "$(field gpu)" -gt 0 ] && [ "$(field gpu)" -lt "$(field all)" ]
}
