# The jobs that read files, from one core to all. It needs no GPU, only the machine's cores and some minutes.
# EARLIER may name another build of athrun, whose rate on one core is then shown too.
build() {
  build_athrun && install -m 644 ../shared/data/Run2012B_SingleMu_10000.root "$bin/scaling.root"
}

run() {
  bench/scaling.py run "$bin/athrun" "$bin/scaling.root" --save "$bin/scaling.json" ${EARLIER:+--earlier "$EARLIER"}
}
