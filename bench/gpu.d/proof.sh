# 500 random kernels give the same bits in every form, the GPU's among them.
build() { go run ./cmd/withcuda go run ./kernel/internal/proof -kernels 500 -o "$bin/proof.test"; }

run() {
  must "$bin/proof.test" -test.timeout=300s -test.v >"$work/proof.log" 2>&1
  grep -A3 -e FAIL -e '^panic' "$work/proof.log"
  echo "$(grep -c -e '--- PASS: TestProof/seed' "$work/proof.log") random kernels agree"
}
