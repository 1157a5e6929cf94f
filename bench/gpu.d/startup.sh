# From an open GPU to 50 loaded kernels, with an empty cache and with a warm one.
build() { build_tests kernel/testdata/startup; }

measure() { run_benchmarks kernel/testdata/startup GPU 1x; }
