# The scheduler beside oneTBB's flow graph, and on the experiments' graphs.
build() { bench/scheduler.py build "$bin/scheduler"; }

measure() { limited bench/scheduler.py run "$bin/scheduler"; }
