# What every engine must do. Sourced by slurm.sh and htcondor.sh, in a process namespace of their own.
# They set $engine, $checkout and $data, and define kill_task and evict_task, which take a shard.

fail() { echo "FAILED: $*" >&2; exit 1; }
step() { echo "$engine, at $SECONDS s: $*"; }

# await WHAT COMMAND...: the limit is only against a hang.
await() {
  local deadline=$((SECONDS + 240))
  until "${@:2}"; do
    [ $SECONDS -lt $deadline ] || fail "gave up waiting for $1"
    sleep 0.05
  done
}

# exits STATUS PATTERN COMMAND...: the command ends so, and says so.
exits() {
  local status=0 said
  said=$("${@:3}" 2>&1) || status=$?
  [ "$status" = "$1" ] && grep -qE -- "$2" <<<"$said" || fail "${*:3}: want exit $1 and /$2/, got exit $status and: $said"
}

# Everything happens in a folder, and on an input, whose names every syntax on the way must let through.
enter() {
  local folder=$1/"it's \"a\" \$(job), \$HOME; #1"
  mkdir "$folder"
  cd "$folder"
  input="in 'put', \$1 \$(x).root"
  cp "$data" "$input"
  cp "$checkout"/joboptions/{adl,dimuon}.yaml .
  cat >extra.yaml <<'YAML'
# A skim; and sleep, so that a shard on one thread lasts at least five seconds.
ApplicationMgr: {TopAlg+: [OutputStream/Skim, CPUCruncher/Slow]}
Skim: {File: 'my "skim" $$USER.root', Keep: [event, "Muon_*", MET_pt]}
Slow: {avgRuntime: 0.002, SleepFraction: 1}
OutputSvc: {CheckpointInterval: 200ms}
YAML
  job=(adl.yaml extra.yaml --input "$input")
  athrun "${job[@]}" --threads 64 --concurrent-events 64 --output-dir single --summary single.json --log-level error
  athrun dimuon.yaml --output-dir toy --log-level error
}

# same_files SINGLE MERGED
same_files() { diff -r --exclude=batch "$1" "$2" || fail "$2 differs from a single run"; }

# totals SUMMARY: all but the times.
totals() { grep -v 'seconds":' "$1" | tr -d ,; }

# Sets $pid if the shard's attempt is running and has saved a checkpoint.
has_checkpoint() {
  local process words
  for process in /proc/[0-9]*; do
    { mapfile -d '' words <"$process/cmdline"; } 2>/dev/null || continue
    pid=${process#/proc/}
    [[ ${words[2]:-} == attempt && ${words[5]:-} == "$1" && -e $process/root${words[3]}/shards/$1/shard/checkpoint.json ]] && return
  done
  return 1
}

# mid_run SHARD COMMAND...: the shard stands still meanwhile, so that a slow command cannot miss it.
mid_run() {
  local pid
  await "a checkpoint of shard $1" has_checkpoint "$1"
  kill -STOP "$pid"
  "${@:2}" "$1"
}

kill_attempt() { kill -KILL "$pid"; }

# survives_mishaps DIR FLAG...
survives_mishaps() {
  local waits=() process shard
  athrun submit "${job[@]}" --engine "$engine" --shards 4 --threads 1 --output-dir "$@" --wait --summary merged.json >submit.log 2>&1 &
  waits+=($!)
  mid_run 1 kill_attempt &
  waits+=($!)
  mid_run 2 kill_task &
  waits+=($!)
  mid_run 3 evict_task &
  waits+=($!)
  for process in "${waits[@]}"; do
    wait "$process" || fail "$(cat submit.log; athrun status "$1")"
  done
  same_files single "$1"
  diff <(totals single.json) <(totals merged.json) || fail "the summary differs from a single run's"
  for shard in 1 2 3; do
    exits 0 'Resuming at event' cat "$1/batch/shards/$shard/log"
  done
  exits 0 '4 shard\(s\): 4 done' athrun status "$1"
}

# cancels_and_goes_on DIR FLAG...: the flags keep the shards from starting.
cancels_and_goes_on() {
  local submit=(athrun submit dimuon.yaml --engine "$engine" --shards 6 --output-dir "$1")
  exits 0 'Submitted shards' "${submit[@]}" "${@:2}"
  exits 0 '6 waiting' athrun status "$1"
  exits 0 'Nothing to submit: 6 waiting' "${submit[@]}"
  while_held
  exits 2 'shards 0-5 is missing' athrun merge "$1"
  exits 0 'Cancelled: 6 cancelled' athrun cancel "$1"
  exits 0 '6 done' "${submit[@]}" --wait
  rm -r "$1/batch/shards/"{1,5}
  exits 0 'Submitted shards? 1(,5)? as' "${submit[@]}" --wait
  same_files toy "$1"
}

reports_failure() {
  exits 1 'shard 1 did not finish' athrun submit dimuon.yaml --engine "$engine" --shards 2 --retries 1 --output-dir failing --wait \
    --set 'ApplicationMgr.TopAlg+=[CPUCruncher/Bad]' --set Bad.FailNEvents=15000
  exits 0 'failing as FailNEvents' athrun status failing
  exits 0 '^1 .* failed +[0-9]+ +2 ' athrun status failing
}
