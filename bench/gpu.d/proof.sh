# 500 random kernels give the same bits in every form, the GPU's among them.
build() { go run ./cmd/withcuda go run ./kernel/internal/proof -kernels 500 -o "$bin/proof.test"; }

# NVRTC does much of its work under one lock, so the seeds are shared among processes.
check() {
  for digit in {0..9}; do
    must limited "$bin/proof.test" -test.v -test.run="TestProof/$digit\$" >"$work/proof$digit.log" 2>&1 &
  done
  wait
  grep -h -e '--- FAIL' -e '^panic' -e 'Go copy' -e 'needs a GPU' "$work"/proof?.log
  echo "$(cat "$work"/proof?.log | grep -c -e '--- PASS: TestProof/seed') random kernels agree"
}
