#!/usr/bin/env bash
# Runs the athrun on PATH against a private Slurm. Needs root, and the packages in ../install.d/slurm.sh.
# Given a command, it runs that beside the daemons instead, with the usual limit on arrays.
set -euo pipefail
checkout=$(realpath "$(dirname "$0")/../..")

# The daemons see no network but a loopback of their own, and the kernel ends them with this script.
if [ $$ != 1 ]; then
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  work=$work setpriv --pdeathsig TERM timeout --foreground -k 1 15m \
    unshare --net --uts --pid --fork --kill-child --mount-proc bash "$0" "$@"
  exit
fi

engine=slurm data=$checkout/../shared/data/Run2012B_SingleMu_10000.root
. "$checkout/.ci/batch/scenario.sh"
echo localhost >/proc/sys/kernel/hostname
ip link set lo up
ip address add 127.0.0.2/8 dev lo # without a second address, no name resolves

chmod 755 "$work"
mkdir "$work"/{state,spool}
(umask 077 && head -c 128 /dev/urandom >"$work/munge.key")
export SLURM_CONF=$work/slurm.conf
cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
# A task that is put back in the queue waits for cred_expire, by default two minutes.
AuthInfo=socket=$work/munge.socket,cred_expire=10
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
MessageTimeout=60
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1,bf_interval=1
MaxArraySize=$(($# ? 1001 : 4))
MaxJobCount=20000
MailProg=/bin/true
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs=8 RealMemory=8192 Gres=gpu:1
PartitionName=main Nodes=ALL Default=YES
PartitionName=other Nodes=ALL
CONF
echo 'Name=gpu File=/dev/null' >"$work/gres.conf" # one to ask for, not to use

trap '[ $? = 0 ] || tail -n 30 "$work"/*.log' EXIT
munged -F -f --key-file "$work/munge.key" --socket "$work/munge.socket" --pid-file "$work/munge.pid" --seed-file "$work/munge.seed" &>"$work/munged.log" &
await munged test -S "$work/munge.socket"
slurmctld -D &>"$work/slurmctld.log" &
slurmd -D &>"$work/slurmd.log" &
is_idle() { [ "$(sinfo -h -p main -o %t 2>/dev/null)" = idle ]; }
await Slurm is_idle
step "$(sinfo --version) is up"
[ $# = 0 ] || { "$@"; exit; }

task() { echo "$(squeue -h -o %F | sort -n | head -1)_$1"; }
kill_task() { scancel --full --signal=KILL "$(task "$1")"; }
# What Slurm does when the time limit is near. The worker then has the task requeued, as preemption would.
evict_task() { scancel --batch --signal=USR1 "$(task "$1")"; }

while_held() {
  local field
  for field in Partition=other CPUs/Task=2 MinMemoryNode=1.50G TimeLimit=01:30:00 'TresPerNode=gres.gpu:1' 'Comment=a b \$HOME' ArrayTaskThrottle=3; do
    exits 0 "$field" scontrol show job "$(task 0)"
  done
}

enter "$work"
step "the ADL job in four shards, of which one crashes, one is killed and one is evicted"
survives_mishaps 'out "$dir"'
step "resources, cancelling, and more shards than an array may have"
SBATCH_PARTITION=main SQUEUE_STATES=running SBATCH_JOB_NAME=mine cancels_and_goes_on 'many %j \ shards' --directive=--hold --directive='--comment="a b $HOME"' \
  --partition other --cpus 2 --gpus 1 --memory 1.5G --time 90m --parallel 3
step "refusal and failure"
exits 2 "invalid partition specified: no \"such\" #one" athrun submit dimuon.yaml --engine slurm --shards 2 --output-dir failing --partition 'no "such" #one'
reports_failure
step "tasks that Slurm will never start"
doomed=(athrun submit dimuon.yaml --engine slurm --shards 2 --output-dir doomed --wait)
exits 1 'failed: DependencyNeverSatisfied' "${doomed[@]}" --directive="--dependency=afterok:$(sbatch --parsable -o /dev/null --wrap 'exit 1')"
exits 0 '2 done' "${doomed[@]}"
[ -z "$(squeue -h -t PENDING)" ] || fail "they were left in the queue"
step passed
