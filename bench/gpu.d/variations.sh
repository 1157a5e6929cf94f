# Package physics in kernels, and variations of arrays that tasks make and read on the GPU.
build() { build_tests kernel/testdata/vectors; }

check() { must run_tests kernel/testdata/vectors; }
