# athrun as someone without this checkout gets it: go install from a git URL and from a module zip, the
# release archive, and a GPU binary of their own module with two others linked in. Nothing is downloaded.
checkout=$PWD outside=$work/outside
mkdir -p "$outside"/{run,proxy}

go run ./cmd/release --version v9.8.7 --output "$outside/dist" >/dev/null
cd "$outside/dist"
sha256sum --quiet --check ./*.sha256
tar xzf athrun-v9.8.7-*.tar.gz --strip-components=1
[[ $(./athrun --version) == "athrun v9.8.7 "* ]]
./athrun joboptions/linear_transform_task.opts --evt-max 10 --log-level error
./athrun jet_tagging --evt-max 10 --log-level error --output-dir "$outside/tagged"

# snapshot DIR NAME TAG: commits the files of DIR to the repository $outside/NAME.git.
snapshot() {
  local git=(git --git-dir "$outside/$2.git" --work-tree "$1" -c user.name=ci -c user.email=ci@example.org -c commit.gpgsign=false)
  git init -q --bare "$outside/$2.git"
  (cd "$1" && "${git[@]}" add -A && "${git[@]}" commit -qm snapshot && "${git[@]}" tag "$3")
}
# publish NAME MODULE TAG: puts that repository in the folder that serves as module proxy.
publish() {
  local git=(git --git-dir "$outside/$1.git") to=$outside/proxy/$2/@v
  mkdir -p "$to"
  echo "$3" >"$to/list"
  echo "{\"Version\": \"$3\"}" >"$to/$3.info"
  "${git[@]}" show "$3:go.mod" >"$to/$3.mod"
  "${git[@]}" archive -0 --prefix "$2@$3/" -o "$to/$3.zip" "$3"
}
installed_runs_by_name() {
  [[ $("$1" --version) == "athrun v0.0.0 "* && $("$1" list jobs) == *dimuon_skim* ]]
  "$1" dimuon --evt-max 100 --log-level error --output-dir "$1.out"
  [ -s "$1.out/mass.png" ]
}

# A module cache of its own, filled from the real one, which must not hold this made-up version. The
# version is the one that "athrun new --framework" writes, so all these builds share compiled packages.
module=github.com/athrun/athrun
export GOPROXY=file://$outside/proxy,file://$(go env GOMODCACHE)/cache/download
export GOMODCACHE=$outside/modules GOSUMDB=off GOFLAGS="$GOFLAGS -modcacherw" GIT_ALLOW_PROTOCOL=file
snapshot "$checkout" athrun v0.0.0
cd "$outside/run"
GONOPROXY=$module GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$outside/athrun.git.insteadOf" GIT_CONFIG_VALUE_0=https://$module \
  GOBIN=$outside/git go install -ldflags=-w $module/cmd/athrun@v0.0.0 2> >(grep -v '^go: downloading' >&2)
installed_runs_by_name "$outside/git/athrun"

rm -rf "$GOMODCACHE"/{cache/vcs,cache/download/github.com/athrun,github.com/athrun} "$outside/git"
publish athrun $module v0.0.0
GOBIN=$outside/zip go install -ldflags=-w $module/cmd/athrun@latest
installed_runs_by_name "$outside/zip/athrun"

cp -r "$checkout/testdata/plugin" "$outside/plugin"
mv "$outside/plugin/go.mod"{.txt,}
snapshot "$outside/plugin" plugin v1.2.0
publish plugin example.org/plugin v1.2.0
"$outside/zip/athrun" new mine >/dev/null
"$outside/zip/athrun" new other >/dev/null
cd mine
before=$(cat go.mod go.sum)
rm kernels_gen*
"$outside/zip/athrun" build --cuda --with example.org/plugin@v1.2.0 --with ../other
[[ $(cat go.mod go.sum) == "$before" && $(./athrun --version) == *"in example.com/mine"*CUDA* ]]
./athrun job.yaml --log-level error
./athrun ../other/job.yaml --log-level error
./athrun "$outside/plugin/job.yaml" --log-level error --summary summary.json
grep -q '"Total.Sum": 2045' summary.json

# Tests notice a kernel that was changed and not generated, and checking mode a task that is never executed.
sed -i 's/in\[i\] \* by/in[i] + by/' calibrate.go
go test -vet=off >"$work/log" && exit 1
grep 'scale has changed since they were generated; run go generate' "$work/log"
sed -i 's/return a.KernelRunnerSvc.Execute(evt, \(.*\))$/\1; return nil/' calibrate.go
"$outside/zip/athrun" build
ATHRUN_KERNELS=check ./athrun job.yaml >"$work/log" 2>&1 && exit 1
grep -m1 'mine.scale was made but never executed' "$work/log"
