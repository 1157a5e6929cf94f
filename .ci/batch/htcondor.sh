#!/usr/bin/env bash
# Runs the athrun on PATH against a private HTCondor pool. Needs root and debootstrap: Debian 12 has no
# HTCondor, so the first run installs Debian 13's in a folder. Given a command, it runs that in the pool instead.
set -euo pipefail
checkout=$(realpath "$(dirname "$0")/../..")

case ${stage:-install} in
install)
  export root=${CI_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/athrun-ci}/htcondor
  if [ ! -x "$root/usr/sbin/condor_master" ] || [ -e "$root/debootstrap" ]; then
    rm -rf --one-file-system "$root"
    # debootstrap does not follow dependencies on virtual packages. What it mounts ends with it.
    unshare --mount debootstrap --variant=minbase --include=condor,python3-cffi-backend,time trixie "$root" >/dev/null
  fi
  # The daemons see no network but a loopback of their own. They and the mounts end with this script.
  stage=mount exec timeout --foreground -k 1 15m unshare --net --uts --pid --fork --kill-child --mount bash "$0" "$@"
  ;;
mount)
  ip link set lo up
  ip address add 127.0.0.2/8 dev lo
  mount --rbind "$root" "$root"
  mount --rbind /dev "$root/dev"
  mount -t proc proc "$root/proc"
  echo localhost >"$root/proc/sys/kernel/hostname"
  for folder in tmp srv; do mount -t tmpfs tmpfs "$root/$folder"; done
  mkdir -p "$root/srv/checkout/.ci"
  cp -r "$checkout/.ci/batch" "$root/srv/checkout/.ci"
  cp -r "$checkout"/{joboptions,bench} "$root/srv/checkout"
  cp "$(command -v athrun)" "$root/srv/athrun"
  cp "$checkout/../shared/data/Run2012B_SingleMu_10000.root" "$root/srv/data.root"
  exec chroot "$root" env -i stage=start PATH=/srv:/usr/sbin:/usr/bin LANG=C.UTF-8 bash /srv/checkout/.ci/batch/htcondor.sh "$@"
  ;;
esac

engine=htcondor data=/srv/data.root
. "$checkout/.ci/batch/scenario.sh"
export CONDOR_CONFIG=/srv/condor/config

if [ "$stage" = start ]; then
  install -d -o condor /srv/condor/{log,spool,execute,lock,run}
  cat >"$CONDOR_CONFIG" <<'CONF'
RELEASE_DIR = /usr
LIBEXEC = /usr/libexec/condor
LOCAL_DIR = /srv/condor
LOCK = $(LOCAL_DIR)/lock
RUN = $(LOCAL_DIR)/run
DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR SCHEDD STARTD
CONDOR_HOST = 127.0.0.1
NETWORK_INTERFACE = 127.0.0.1
BIND_ALL_INTERFACES = false
ENABLE_IPV6 = false
UID_DOMAIN = localhost
FILESYSTEM_DOMAIN = localhost
SEC_DEFAULT_AUTHENTICATION = REQUIRED
SEC_DEFAULT_AUTHENTICATION_METHODS = FS
ALLOW_READ = *
ALLOW_WRITE = *
ALLOW_DAEMON = *
ALLOW_NEGOTIATOR = *
ALLOW_ADMINISTRATOR = *
BASE_CGROUP =
NUM_CPUS = 8
MEMORY = 8192
use FEATURE : PartitionableSlot
RUNBENCHMARKS = false
# Jobs get an empty /tmp, so what is submitted from there reaches them only by transfer.
MOUNT_UNDER_SCRATCH = "/tmp"
NEGOTIATOR_INTERVAL = 2
NEGOTIATOR_CYCLE_DELAY = 1
NEGOTIATOR_MIN_INTERVAL = 1
SCHEDD_INTERVAL = 2
SCHEDD_MIN_INTERVAL = 1
UPDATE_INTERVAL = 2
PERIODIC_EXPR_INTERVAL = 1
CONF
  [ $# != 0 ] || echo "MAX_JOBS_PER_SUBMISSION = 4" >>"$CONDOR_CONFIG"
  trap '[ $? = 0 ] || tail -n 20 /srv/condor/log/{Sched,Shadow,Start}Log' EXIT
  useradd --non-unique --uid 1000 physicist 2>/dev/null || id physicist >/dev/null
  condor_master -f &
  has_slot() { [ -n "$(condor_status -af Name 2>/dev/null)" ] && condor_q &>/dev/null; }
  await HTCondor has_slot
  step "$(condor_version | head -1) is up"
  [ $# != 0 ] || set -- bash "$0"
  stage=test setpriv --reuid physicist --regid physicist --clear-groups "$@"
  exit
fi

task() { condor_q -constraint "AthrunShard == $1" -af:j JobStatus | cut -d' ' -f1; }
kill_task() { kill -KILL "$(awk '$1 == "PPid:" { print $2 }' "/proc/$pid/status")" "$pid"; }
evict_task() { condor_vacate_job "$(task "$1")" >/dev/null && kill -CONT "$pid"; }

while_held() {
  exits 0 '^2 1 1536 5400 a b$' condor_q -af RequestCpus RequestGPUs RequestMemory AllowedJobDuration Project
}

enter /tmp
step "the ADL job in four transferred shards, of which one crashes, one is killed and one is evicted"
survives_mishaps 'out "$dir"'
step "resources, cancelling, and more shards than a submission may have"
cancels_and_goes_on 'many, shards' --directive='hold = true' --directive='+Project = "a b"' --cpus 2 --gpus 1 --memory 1.5G --time 90m
step "further files to transfer"
mkdir 'my, masks' notes
echo '{"194050": [[1, 2000]]}' >'my, masks/$good.json'
touch notes/{a,b}
exits 0 '2 done' athrun submit adl.yaml --input "$input" --engine htcondor --shards 2 --output-dir masked --wait --transfer notes \
  --set 'ApplicationMgr.TopAlg+=[LumiMaskFilter]' --set 'LumiMaskFilter.Mask=my, masks/$good.json'
step "refusal and failure"
exits 2 'ERROR.*Parse error' athrun submit dimuon.yaml --engine htcondor --shards 2 --output-dir failing --directive 'requirements = ('
reports_failure
step "a shard that is held for its time limit every time"
exits 1 'last held because: .*duration' athrun submit "${job[@]}" --engine htcondor --shards 1 --retries 1 --time 6s --output-dir slow --wait
exits 0 '1 done' athrun submit "${job[@]}" --engine htcondor --shards 1 --threads 8 --output-dir slow --wait
exits 0 'Resuming at event' tail -n 60 slow/batch/shards/0/log
step "a shard that cannot be given its input"
cp "$input" fleeting.root
fleeting=(athrun submit adl.yaml --input fleeting.root --engine htcondor --shards 1 --retries 1 --output-dir fleeting)
exits 0 Submitted "${fleeting[@]}" --directive 'hold = true'
mv fleeting.root fled.root
condor_release "$(task 0)" >/dev/null
has_failed() { athrun status fleeting | grep 'failed .* held: .*No such file' >/dev/null; }
await "HTCondor to give up" has_failed
mv fled.root fleeting.root
exits 0 '1 done' "${fleeting[@]}" --wait
[ -z "$(condor_q -constraint 'JobStatus == 5' -af JobStatus)" ] || fail "the held task was left in the queue"
same_files single slow

enter /srv
step "the ADL job on a shared file system"
survives_mishaps 'out "$dir"' --shared-fs
step passed
