# uproot and pyarrow, with which the tests read athrun's output files back.
export ATHRUN_TEST_PYTHON="$CI_TOOLS/readers/bin/python"
if ! "$ATHRUN_TEST_PYTHON" -c 'import awkward, pyarrow.parquet, uproot' 2>/dev/null; then
  micromamba create -q -y -p "$CI_TOOLS/readers" -c conda-forge python=3.13 uproot pyarrow-core libparquet
fi
