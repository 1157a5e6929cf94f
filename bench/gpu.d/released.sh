# Kernels that the first release generated give its results.
build() { build_tests internal/released; }

check() { must run_tests internal/released -test.run=GPU; }
