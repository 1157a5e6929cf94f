# What gpu.sh and cpu.sh share. A part defines any of three functions: build, check and measure.
set -uo pipefail
command=$(realpath "$0")
folder=${command%.sh}.d
usage() { sed -n '2,/^[^#]/s/^# \?//p' "$command" && exit 2; }

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
failed=$work/failed
steps=(build check measure) bin=$work/bin
if [[ ${1:-} =~ ^(build|check|measure|run)$ ]]; then
  [ $# -ge 2 ] || usage
  steps=("$1") bin=$(realpath -m "$2")
  [ "$1" != run ] || steps=(check measure)
  shift 2
fi
parts=("$@")
[ $# -gt 0 ] || mapfile -t parts < <(basename -s .sh "$folder"/*.sh)
for part in "${parts[@]}"; do [ -f "$folder/$part.sh" ] || usage; done

cd "$folder/../.." || exit
mkdir -p "$bin"
export ATHRUN_CACHE=${ATHRUN_CACHE:-$bin/cache} PYTHONDONTWRITEBYTECODE=1
: "${REPEAT:=3}"
shared=$(realpath -m ../shared)
sample=$shared/data/Run2012B_SingleMu_10000.root
exec 3>&2

# must COMMAND...: its failure fails the script, but only at the end.
must() { "$@" || echo "FAILED in $part: $*" | tee -a "$failed" >&3; }

limited() { timeout -s QUIT -k 2 "$LIMIT" "$@"; }

# judge ARGUMENT...: see judge.py.
judge() {
  local verdicts
  verdicts=$(bench/judge.py "$@") || echo "$part: $(grep ^MISSED <<<"$verdicts")" >>"$failed"
  echo "$verdicts"
}

build_athrun() { "${go[@]}" build -ldflags='-s -w' -o "$bin/" ./cmd/athrun; }

# build_tests PACKAGE...
build_tests() { go run ./kernel/compiler/withkernels "${go[@]}" test -c -vet=off -ldflags='-s -w' -o "$bin/" "${@/#/./}"; }

# run_tests PACKAGE [FLAG...]: counts what passed and names what skipped, or shows all that is not a pass.
run_tests() {
  local log status
  log=$(cd "$1" && limited "$bin/${1##*/}.test" -test.v "${@:2}" 2>&1) && grep -qe '--- PASS' <<<"$log"
  status=$?
  echo "$1: $(grep -ce '--- PASS' <<<"$log") passed, at $SECONDS s"
  if [ $status = 0 ]; then
    sed -n "s|^ *--- SKIP|$1: skipped|p" <<<"$log"
  else
    grep -ve '^=== ' -e '--- PASS' -e ' INFO ' <<<"$log" | sed "s|^|$1: |"
  fi
  return $status
}

# run_benchmarks PACKAGE PATTERN TIME [FLAG...]: shows their figures, and keeps them for judge_benchmarks.
run_benchmarks() {
  (cd "$1" && must limited "$bin/${1##*/}.test" -test.run='^$' -test.bench="$2" -test.benchtime="$3" "${@:4}") 2>&1 |
    grep -vE '^(goos|goarch|pkg|cpu|PASS)\b' | tee "$work/benchmarks"
}

# judge_benchmarks NAMES UNIT TARGET
judge_benchmarks() { judge --benchmarks "$@" <"$work/benchmarks"; }

# job ARGUMENT...: runs athrun, or $program, on the chosen cores, and leaves its summary in $work.
job() {
  rm -f "$work/summary.json"
  limited taskset -c "$CORES" "${program:-$bin/athrun}" --threads 4 --log-level warning \
    --output-dir "$work/output" --summary "$work/summary.json" "$@"
}

# field NAME: the first number of that name in the latest summary.
field() { grep -om1 "\"$1\": *[0-9.e+-]*" "$work/summary.json" | sed 's/.*: *//'; }

median() { sort -n | sed -n "$((REPEAT / 2 + 1))p"; }

# time_job NAME ARGUMENT...: prints a job's figures and keeps its rate. CPU time includes start-up.
declare -A rate
time_job() {
  local TIMEFORMAT='%U %S' line
  line=$(for _ in $(seq "$REPEAT"); do
    echo "$({ time must job "${@:2}" >&3 2>&3; } 2>&1) $(field processed) $(field loop_seconds) $(field gpu) $(field all)"
  done | awk '$3 { printf "%10.0f events/s %8.1f CPU s per million, %3.0f%% of tasks on the GPU\n", $3/$4, 1e6*($1+$2)/$3, 100*$5/($6+!$6) }' | median)
  read -r "rate[$1]" _ <<<"$line"
  printf '%-24s %s\n' "$1" "$line"
}

# ratio TARGET NAME BASE...: judges the rate of NAME over the best of the others.
ratio() {
  local name best IFS=,
  best=$(for name in "${@:3}"; do echo "${rate[$name]:-}"; done | sort -n | tail -n 1)
  judge "$2 / ${*:3}" "${rate[$2]:-}/$best" "$1"
}

# take STEP: that function of the part, if it has one, with a folder of its own.
take() (
  work=$work/$part
  mkdir -p "$work"
  . "$folder/$part.sh"
  declare -F "$1" >/dev/null || exit 0
  echo "== $1 $part (at $SECONDS s)"
  must "$1"
)

for step in "${steps[@]}"; do
  for part in "${parts[@]}"; do
    if [ "$step" = check ]; then take check & else take "$step"; fi
  done
  wait
done
echo "== ended at $SECONDS s"
[ ! -e "$failed" ] || { cat "$failed"; exit 1; }
