# uproot and pyarrow, with which the tests read athrun's output files back.
conda_env readers lib/python3.13/site-packages/uproot python=3.13 uproot pyarrow-core libparquet
export ATHRUN_TEST_PYTHON="$CI_TOOLS/readers/bin/python"
