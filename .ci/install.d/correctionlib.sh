# correctionlib, whose results physics/correction must equal.
conda_env correctionlib bin/correction python=3.11 correctionlib=2.8.0
export ATHRUN_TEST_CORRECTIONLIB="$CI_TOOLS/correctionlib/bin/python"
