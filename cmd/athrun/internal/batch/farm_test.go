//go:build unix

package batch_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// The scripts in .ci/batch use real engines. These tests cover what those cannot be made to do.

func TestMissingOrRefusingEngine(t *testing.T) {
	u := newUser(t)
	for engine, program := range map[string]string{"slurm": "sbatch", "htcondor": "condor_submit"} {
		u.env = []string{"PATH=" + u.path("bin")}
		u.submit(2, program+" was not found on PATH", "--engine="+engine)
		u.program(program, "echo 'error: no such account' >&2; exit 1")
		u.env = []string{"PATH=" + u.path("bin")}
		u.submit(2, program+" failed .*error: no such account", "--engine="+engine, wait)
		u.athrun(0, "3 missing", "status", "out")
	}
	// Nothing ran, so another job may have the folder.
	u.submit(0, "1 done", "--shards=1", wait)
}

func TestSilentEngine(t *testing.T) {
	u := newUser(t)
	u.program("sbatch", "echo 'Your account is nearly used up'; echo '17;cluster'")
	for _, name := range []string{"squeue", "scancel", "scontrol"} {
		u.program(name, "echo 'Unable to contact slurm controller' >&2; exit 1")
	}
	u.submit(0, "as Slurm job 17\n", "--engine=slurm")
	u.athrun(1, "(?s)3 unknown.*Unable to contact", "status", "out")
	u.submit(2, "(?s)Unable to contact.*may still be queued")
	u.athrun(1, "scancel failed", "cancel", "out")
	u.submit(0, "(?s)3 cancelled.*3 done", wait)
}

func TestLostTasksAreSubmittedABoundedNumberOfTimes(t *testing.T) {
	u := newUser(t)
	u.program("sbatch", "echo 17")
	u.program("scontrol", "")
	u.program("squeue", `for a; do case $a in --name=*) echo "${a#*=}|1|NODE_FAIL|NodeDown";; esac; done`)
	out := u.submit(1, `(?s)Shard 1 failed: left the queue unfinished: NODE_FAIL.*\(3 failed\)`, "--engine=slurm", "--retries=2", wait)
	if n := strings.Count(out, "Submitted shards 0-2"); n != 3 {
		t.Errorf("it was submitted %d times:\n%s", n, out)
	}
}

func TestDryRun(t *testing.T) {
	u := newUser(t)
	u.program("scontrol", "echo 'MaxArraySize = 1001'")
	out := u.submit(0, "", "--engine=slurm", "--dry-run", "--shards=10000", "--evt-max=1e12", "--threads=4", "--gpus=2", "--memory=4G", "--time=1-01:30", "--partition=a b", "--directive=--qos=high")
	for line, want := range map[string]int{
		"--array=0-1000\n": 9, "--array=0-990\n": 1, "SLURM_ARRAY_TASK_ID + 9009": 1, "--cpus-per-task=4\n": 10, "--gres=gpu:2\n": 10,
		"--mem=4096M\n": 10, "--time=25:30:00\n": 10, `--partition="a b"`: 10, "#SBATCH --qos=high\n": 10,
	} {
		if got := strings.Count(out, line); got != want {
			t.Errorf("%q is there %d times, want %d", line, got, want)
		}
	}
	if exists(u.path("out")) {
		t.Error("a dry run made the output folder")
	}
}

// Each task runs as HTCondor would run it: among copies of the listed files, with the originals gone.
func TestShardsNeedOnlyWhatIsTransferred(t *testing.T) {
	u := newUser(t)
	u.writeTables(200, 150, 250)
	u.write("tables/a, b", "1")
	u.write("at-0", "")
	job := []string{tables, "--set=Weigh.Table=tables/a, b"}
	u.runSingly(job...)
	u.program("condor_submit", `cp "$2" ../../job.sub; echo 5.0 - 5.2`)
	u.program("condor_config_val", "")
	u.submit(0, "as HTCondor cluster 5", append(job, "--engine=htcondor", "--transfer=at-0")...)
	script := u.read("job.sub")
	field := func(name string) string {
		return strings.Trim(regexp.MustCompile(`(?m)^` + name + ` = (.*)$`).FindStringSubmatch(script)[1], `"`)
	}
	rows := regexp.MustCompile(`(?m)^  (\d+) (\S+) (\S+)$`).FindAllStringSubmatch(script, -1)
	if len(rows) != 3 || rows[0][3] != "inputs/0" || rows[1][3] != "inputs/1,inputs/2" || rows[2][3] != "inputs/2" {
		t.Fatalf("the submit file is:\n%s", script)
	}
	copyFiles := func(to, from, list string) {
		for name := range strings.SplitSeq(list, ",") {
			name = strings.TrimSpace(name)
			parent := filepath.Dir(u.path(to + "/" + name))
			u.must(os.MkdirAll(parent, 0o777))
			u.must(exec.Command("cp", "-RL", u.path(from+"/"+name), parent).Run())
		}
	}
	expand := func(row []string, name string) string {
		return strings.NewReplacer("$(shard)", row[1], "$(folder)", row[2], "$(inputs)", row[3]).Replace(field(name))
	}
	for _, row := range rows {
		copyFiles("node"+row[1], "out/batch", expand(row, "transfer_input_files"))
	}
	u.must(os.RemoveAll(u.path("in put")))
	u.must(os.Rename(u.path("tables"), u.path("hidden")))
	u.must(os.Rename(u.path("out"), u.path("away")))
	for _, row := range rows {
		task := u.command(strings.Fields(expand(row, "arguments"))...)
		task.Dir = u.path("node" + row[1])
		if out, err := task.CombinedOutput(); err != nil || !exists(task.Dir+"/files/at-0") {
			t.Fatalf("%v: %s%s", err, out, u.read("node"+row[1]+"/"+row[2]+"/log"))
		}
		copyFiles("away/batch", "node"+row[1], expand(row, "transfer_output_files"))
	}
	u.must(os.Rename(u.path("hidden"), u.path("tables")))
	u.athrun(0, "", "merge", "away", merged)
	u.sameAsSingle("away")
}

func TestInputThatChangesAfterSubmission(t *testing.T) {
	u := newUser(t)
	u.writeTables(100, 100, 100)
	u.write("at-0", "wait")
	u.submit(0, "", tables, "--parallel=1", "--retries=0")
	u.awaitFile("at-0.reached")
	u.writeTables(100, 100, 101)
	u.must(os.Remove(u.path("at-0")))
	u.await("the shards", func() bool { return strings.Contains(u.athrun(0, "", "status", "out"), "2 done, 1 failed") })
	u.athrun(0, "2, \\$x.csv: the file changed", "status", "out")
}
