# ROOT, against which the tests check binning, and which merges and reads athrun's skims.
conda_env root bin/hadd root_base=6.40
export ATHRUN_TEST_ROOT="$CI_TOOLS/root"
