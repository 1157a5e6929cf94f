#!/usr/bin/env bash
# The GPU tests, benchmarks and baselines.
#
#   bench/gpu.sh build DIR [PART...]   where there is Go: writes the binaries to DIR
#   bench/gpu.sh run DIR [PART...]     where there is a GPU and nvcc: runs them and prints the ratios
#
# A part is a file in bench/gpu.d, which defines build and run; by default all are taken.
# CORES says which cores both sides of a comparison get, and REPEAT of how many runs is the median.
set -uo pipefail
[[ ${1:-} =~ ^(build|run)$ && $# -ge 2 ]] || { sed -n '2,8s/^# \?//p' "$0"; exit 2; }
verb=$1 bin=$(realpath -m "$2")
shift 2
cd "$(dirname "$0")/.." || exit
: "${CORES:=0-5}" "${REPEAT:=3}"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export ATHRUN_TEST_GPU=1 ATHRUN_CACHE=$work/cache

# must COMMAND...: its failure fails the script, but only at the end.
must() { "$@" || echo "FAILED: $*" | tee -a "$work/failed" >&2; }

build_athrun() { go run ./cmd/withcuda go build -ldflags='-s -w' -o "$bin/" ./cmd/athrun; }

# build_tests PACKAGE...
build_tests() { go run ./kernel/compiler/withkernels go run ./cmd/withcuda go test -c -vet=off -ldflags='-s -w' -o "$bin/" "${@/#/./}"; }

# run_tests PACKAGE [FLAG...]
run_tests() { (cd "$1" && "$bin/${1##*/}.test" -test.timeout=100s "${@:2}" 2>&1 | sed "s|^|$1: |"); }

# job ARGUMENT...: runs athrun, or $program, on the chosen cores, and leaves its summary in $work.
job() {
  timeout -s QUIT 100 taskset -c "$CORES" "${program:-$bin/athrun}" --threads 4 --log-level warning \
    --output-dir "$work/output" --summary "$work/summary.json" "$@"
}

# field NAME: the first number of that name in the latest summary.
field() { grep -om1 "\"$1\": *[0-9.e+-]*" "$work/summary.json" | sed 's/.*: *//'; }

# measure NAME ARGUMENT...: prints a job's figures and keeps its rate. CPU time includes start-up.
declare -A rate
measure() {
  local TIMEFORMAT='%U %S' line
  line=$(for _ in $(seq "$REPEAT"); do
    echo "$({ time must job "${@:2}" >&3 2>&3; } 2>&1) $(field processed) $(field loop_seconds) $(field gpu) $(field all)"
  done | awk '{ printf "%10.0f events/s %8.1f CPU s per million, %3.0f%% of tasks on the GPU\n", $3/$4, 1e6*($1+$2)/$3, 100*$5/($6+!$6) }' |
    sort -n | sed -n "$((REPEAT / 2 + 1))p")
  read -r "rate[$1]" _ <<<"$line"
  printf '%-20s %s\n' "$1" "$line"
}
exec 3>&2

# ratio TARGET NAME BASE...: the rate of NAME over the best of the others.
ratio() {
  local name best=0 IFS=,
  for name in "${@:3}"; do best=$((rate[$name] > best ? rate[$name] : best)); done
  awk -v a="${rate[$2]}" -v b="$best" -v what="$2 / ${*:3}" -v target="$1" 'BEGIN { printf "%-60s %6.2f   target %s\n", what, a/b, target }'
}

for file in bench/gpu.d/*.sh; do
  part=$(basename "$file" .sh)
  [ $# -eq 0 ] || [[ " $* " == *" $part "* ]] || continue
  echo "== $part (at $SECONDS s)"
  (. "$file" && must "$verb")
done
echo "== ended at $SECONDS s"
[ ! -e "$work/failed" ] || { cat "$work/failed"; exit 1; }
