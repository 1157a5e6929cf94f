# Lengths and loops on the device, beside the same work with waits on the host.
build() { build_tests services/kernelrunnersvc; }

measure() { run_benchmarks services/kernelrunnersvc 'Counts|Repeat' 1x; }
