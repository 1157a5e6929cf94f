# Kernels that the first release generated also give its results without cgo, and from a module of their own.
CGO_ENABLED=0 go test ./internal/released -run 'Scripts/outside'

theirs=$work/released
mkdir "$theirs"
cp -r testdata/released/outside go.mod go.sum "$theirs"
sed 's|github.com/athrun/athrun/joboptions|example.org/released/outside|' cmd/athrun/main.go >"$theirs/main.go"
go -C "$theirs" mod edit -module example.org/released -require github.com/athrun/athrun@v0.0.0 -replace "github.com/athrun/athrun=$PWD"
go -C "$theirs" run . outside/job.yaml --log-level error --summary summary.json
grep -F "$(grep -o '"Measure.Bits": [0-9]*' testdata/released/outside.json)" "$theirs/summary.json"
