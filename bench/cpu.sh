#!/usr/bin/env bash
# The CPU benchmarks beside their baselines. It exits with 1 on a failure or a missed target.
#
#   bench/cpu.sh [PART...]             builds and runs
#   bench/cpu.sh build DIR [PART...]   writes the programs to DIR; the baselines are built for this processor
#   bench/cpu.sh run DIR [PART...]     runs them, one at a time
#
# A part is a file in bench/cpu.d; by default all are taken. They read ../shared, and need an idle machine,
# Go, g++, and the libraries of the baselines:
#
#   micromamba create -n bench -c conda-forge root_base=6.40 cxx-compiler tbb-devel py-xgboost-cpu 'onnxruntime-cpp=*=*cpu*'
#   micromamba create -n uproot -c conda-forge uproot    # it conflicts with that ROOT
#   ATHRUN_TEST_PYTHON=$(micromamba run -n uproot which python) micromamba run -n bench bench/cpu.sh
go=(env -u CC -u CXX -u CFLAGS -u CPPFLAGS -u LDFLAGS go) # as users build, whatever compiler conda names
: "${LIMIT:=600}"

. "$(dirname "$0")/parts.sh"
