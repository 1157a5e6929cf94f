# The jobs that read files, from one core to all. To run, it needs only Python and the built folder. EARLIER may name
# another build of athrun, to compare on one core. The skims go to TMPDIR, which should be in memory, as /dev/shm is.
build() { build_athrun && install -m 644 "$sample" "$bin/sample.root"; }

measure() { limited bench/scaling.py run "$bin/athrun" "$bin/sample.root" --save "$bin/scaling.json" ${EARLIER:+--earlier "$EARLIER"}; }
