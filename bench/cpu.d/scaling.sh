# The jobs that read files, from one core to all. EARLIER may name another build of athrun, to compare on one core.
build() { build_athrun; }

measure() { limited bench/scaling.py run "$bin/athrun" "$sample" --save "$bin/scaling.json" ${EARLIER:+--earlier "$EARLIER"}; }
