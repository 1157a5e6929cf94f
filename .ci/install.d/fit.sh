# correctionlib and pyhf, with which the top-pair example is compared with its reference and fitted.
conda_env fit lib/python3.11/site-packages/pyhf python=3.11 uproot=5 awkward=2 correctionlib=2.8 pyhf=0.7
export ATHRUN_TEST_FIT_PYTHON="$CI_TOOLS/fit/bin/python"
