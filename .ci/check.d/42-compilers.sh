# Kernels keep their bits without cgo and with clang. Flags that would change them are noticed.
kernels=(./kernel/testdata/{corpus,liberties,mathcheck})
CGO_ENABLED=0 withkernels go test -short "${kernels[@]}"
CC=clang withkernels go test -short "${kernels[@]}"

CGO_CFLAGS=-ffast-math withkernels go test -v -run ThisBuild ./kernel/testdata/liberties >"$work/log" || { cat "$work/log"; exit 1; }
grep 'liberties run as slower Go' "$work/log"
withkernels go test -ldflags=-extldflags=-ffast-math -run ThisBuild ./kernel/testdata/liberties >"$work/log" && exit 1
grep 'flushes tiny numbers to zero' "$work/log"
