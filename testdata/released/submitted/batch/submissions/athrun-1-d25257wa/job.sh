#!/bin/sh
# Runs the shards 0-2 on this machine.
exec '/tmp/analysis/submitted/batch/athrun' worker pool '/tmp/analysis/submitted/batch' athrun-1-d25257wa
