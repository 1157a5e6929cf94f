# Random kernels give the same bits in every CPU form, also where Go fuses products with sums.
go run ./kernel/internal/proof -kernels 20 -o "$work/proof.test"
"$work/proof.test"
if grep -qw avx2 /proc/cpuinfo; then
  go build -o "$work/" ./kernel/internal/proof
  GOAMD64=v3 "$work/proof" -kernels 20 -seed 41 -o "$work/proof.test"
  "$work/proof.test"
  GOAMD64=v3 withkernels go test ./kernel/kmath ./kernel/testdata/{corpus,mathcheck}
fi
