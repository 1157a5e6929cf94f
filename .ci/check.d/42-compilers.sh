# Kernels keep their bits without cgo and with clang. Flags that would change them are noticed.
kernels=(./kernel/internal/{corpus,liberties,mathcheck})
CGO_ENABLED=0 go test -short "${kernels[@]}"
CC=clang go test -short "${kernels[@]}"

CGO_CFLAGS=-ffast-math go test -v -run ThisBuild ./kernel/internal/liberties >"$work/log" || { cat "$work/log"; exit 1; }
grep 'liberties run as slower Go' "$work/log"
go test -ldflags=-extldflags=-ffast-math -run ThisBuild ./kernel/internal/liberties >"$work/log" && exit 1
grep 'flushes tiny numbers to zero' "$work/log"
