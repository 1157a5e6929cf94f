unformatted=$(gofmt -l .)
[ -z "$unformatted" ] || { echo "gofmt would change: $unformatted"; exit 1; }
go mod tidy -diff
athrun gen --check ./...

# golangci-lint takes no overlay, so the code of the test kernels is written beside them for this check.
fixtures=$(printf './%s... ' kernel/testdata/*/)
trap 'find kernel/testdata -name "kernels_gen*" -delete' EXIT
athrun gen $fixtures

# The analysers open files by the paths in their caches, so they must share none with another checkout.
export GOFLAGS=-trimpath=false GOLANGCI_LINT_CACHE=$work/lint
go vet ./... $fixtures
withcuda go vet ./...
CUDA_HOME=$CI_TOOLS/cuda12 withcuda go vet ./core/device/...
withcuda golangci-lint run --allow-parallel-runners --build-tags cuda ./... $fixtures
