#!/usr/bin/env bash
# How athrun submit and merge scale. Needs athrun on PATH, and GNU time.
#
#   bench/batch.sh plan FILE [ENGINE]   plans 10,000 shards of 1,000 files; with an engine, submits them held
#   bench/batch.sh merge FILE           merges the same events from 10 shards and from 1,000
#
# FILE is a NanoAOD-style ROOT file, which is listed many times.
set -euo pipefail
[[ ${1:-} =~ ^(plan|merge)$ && $# -ge 2 ]] || { sed -n '2,7s/^# \?//p' "$0"; exit 2; }
file=$(realpath "$2")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
job=(adl --input files.list --log-level error --set 'ApplicationMgr.TopAlg+=[OutputStream/Skim]' --set 'Skim.Keep=[event, "Muon_*"]')

list() { for _ in $(seq "$1"); do echo "$file"; done >files.list; }

# timed LABEL ARGUMENT...
timed() { env time -f "$1: %e s, %U s user, %M KiB resident" athrun "${@:2}" >/dev/null; }

if [ "$1" = merge ]; then
  list 20
  athrun "${job[@]}" --output-dir single
  for shards in 10 1000; do
    timed "running and merging $shards" submit "${job[@]}" --shards $shards --output-dir $shards --wait
  done
  for _ in 1 2 3 4 5; do
    for shards in 10 1000; do timed "merging $shards" merge $shards; done
  done
  for shards in 10 1000; do diff -r --exclude=batch single $shards; done
  exit
fi

list 1000
submit=(submit "${job[@]}" --shards 10000 --output-dir out)
if [ $# = 2 ]; then
  for engine in slurm htcondor; do timed "planning for $engine" "${submit[@]}" --engine $engine --dry-run; done
else
  declare -A hold=([slurm]=--hold [htcondor]='hold = true')
  timed "submitting to $3" "${submit[@]}" --engine "$3" --directive="${hold[$3]}"
  timed status status out
  athrun status out | tail -n 1
  timed cancelling cancel out
fi
