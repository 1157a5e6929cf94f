.ci/batch/slurm.sh
