//go:build unix

package engine

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// answering makes a program print text.
func answering(t *testing.T, program, text string) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, program), []byte("#!/bin/sh\nprintf %s "+shellQuote(text)), 0o777); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
}

func TestMemoryAndTime(t *testing.T) {
	for text, want := range map[string]MiB{"500": 500, "4G": 4096, "4gb": 4096, "1.5GiB": 1536, "2 T": 2 << 20, "1K": 1, "": 0, "0": 0, "-1G": 0, "4B": 0, "9999999T": 0, "1e3": 0} {
		if got := MiB(0); (got.Set(text) == nil) != (want > 0) || got != want {
			t.Errorf("%q is %d MiB, want %d", text, got, want)
		}
	}
	for text, want := range map[string]Seconds{
		"90": 5400, "10:30": 630, "02:30:05": 9005, "1-12": 129600, "1-0:30": 88200, "1-00:00:01": 86401, "1h30m": 5400, "1ms": 1,
		"": 0, "0": 0, "-5m": 0, "1:2:3:4": 0, "soon": 0, "999999-0": 0,
	} {
		if got := Seconds(0); (got.Set(text) == nil) != (want > 0) || got != want {
			t.Errorf("%q is %d s, want %d", text, got, want)
		}
	}
}

func TestDirectives(t *testing.T) {
	for e, lines := range map[Engine]map[string]bool{
		slurm{}: {
			"--account=physics": true, "#SBATCH -A physics": true, `--comment="no -o here"`: true, "--wait-all-nodes=1": true, "--cluster-constraint=x": true,
			"account=physics": false, "--array=1-2": false, "-J mine": false, "--qos=a --output log": false, "--qos=a\necho": false,
		},
		htcondor{}: {
			"getenv = true": true, `+JobFlavour="espresso"`: true, "MY.Project = 1": true,
			"queue 5": false, "Executable = x": false, "a = b\nqueue": false, `a = b \`: false, "--qos=a": false,
		},
	} {
		for line, allowed := range lines {
			if _, err := e.Check(Resources{Directives: []string{line}}); (err == nil) != allowed {
				t.Errorf("%T: %q gives %v", e, line, err)
			}
		}
	}
}

func TestSlurmArraysKeepToTheSitesLimits(t *testing.T) {
	for config, want := range map[string][]string{
		"MaxArraySize = 1001\n": {"0-2,7,999"},
		"MaxArraySize = 4\n":    {"0-2", "3", "3"},
		"MaxArraySize = 100001\nSchedulerParameters = bf_continue,max_array_tasks=500\n": {"0-2,7", "499"},
	} {
		answering(t, "scontrol", config)
		var got []string
		for _, a := range (slurm{}).Divide(t.Context(), Array{Shards: []int{0, 1, 2, 7, 999}}) {
			got = append(got, Ranges(a.Shards, a.Offset))
		}
		if !slices.Equal(got, want) {
			t.Errorf("with %q the arrays are %q, want %q", config, got, want)
		}
	}
}

func TestQueues(t *testing.T) {
	arrays := []Array{{Name: "a", Offset: 10}}
	answering(t, "squeue", "CLUSTER: x\na|0|RUNNING|None\na|1|PENDING|Resources\na|2|TIMEOUT|TimeLimit\na|3|BRAND_NEW|None\n"+
		"a|4|PENDING|launch failed requeued held\na|5-9|CANCELLED|None\nother|6|RUNNING|None\n")
	got, err := slurm{}.Queue(t.Context(), arrays)
	if want := (map[Key]Task{
		{"a", 10}: {Running, ""}, {"a", 11}: {Waiting, "Resources"}, {"a", 12}: {Ended, "TIMEOUT"}, {"a", 13}: {Running, "BRAND_NEW"},
		{"a", 14}: {Stuck, "launch failed requeued held"},
	}); err != nil || !maps.Equal(got, want) {
		t.Errorf("squeue is read as %v, %v", got, err)
	}
	answering(t, "condor_q", "a\t0\t2\tfalse\tundefined\na\t1\t5\ttrue\tby user\na\t2\t5\tfalse\tno\tfile\na\t3\t4\tfalse\tundefined\n")
	got, err = htcondor{}.Queue(t.Context(), arrays)
	if want := (map[Key]Task{
		{"a", 0}: {Running, ""}, {"a", 1}: {Waiting, "held: by user"}, {"a", 2}: {Stuck, "held: no\tfile"}, {"a", 3}: {Ended, ""},
	}); err != nil || !maps.Equal(got, want) {
		t.Errorf("condor_q is read as %v, %v", got, err)
	}

	// A task that cannot be made out must not pass for one that has ended.
	for e, program := range map[Engine][2]string{slurm{}: {"squeue", "a|1-3|PENDING|None\n"}, htcondor{}: {"condor_q", "a\n"}} {
		answering(t, program[0], program[1])
		if tasks, err := e.Queue(t.Context(), arrays); err == nil {
			t.Errorf("%q is read as %v", program[1], tasks)
		}
	}
}

func TestPathReachesTheWorkerAsText(t *testing.T) {
	root := filepath.Join(t.TempDir(), "a 'b' \"c\" $HOME $(d) `e` \\ * ;\n#SBATCH --hold")
	if err := os.Mkdir(root, 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(root, Binary), []byte("#!/bin/sh\nprintf '%s|' \"$GOMAXPROCS\" \"$@\""), 0o777); err != nil {
		t.Fatal(err)
	}
	_, script := slurm{}.Script(Array{Name: "a", Root: root, Shards: []int{12}, Offset: 10})
	task := exec.Command("/bin/sh", "-c", script)
	task.Env = []string{"SLURM_ARRAY_TASK_ID=2", "SLURM_CPUS_ON_NODE=3"}
	out, err := task.CombinedOutput()
	if want := strings.Join([]string{"3", "worker", "shard", root, "a", "12", ""}, "|"); err != nil || string(out) != want {
		t.Errorf("the worker got %q (%v), want %q", out, err, want)
	}
}

func TestSlurmHolds(t *testing.T) {
	for line, want := range map[string]Phase{
		"PENDING|user env retrieval failed requeued held": Stuck, "PENDING|launch_failed_requeued_held": Stuck,
		"PENDING|job requeued in held state": Stuck, "PENDING|JobHoldMaxRequeue": Stuck, "PENDING|BadConstraints": Stuck,
		"REQUEUE_HOLD|job requeued in held state": Stuck, "REQUEUE_HOLD|None": Stuck, "SPECIAL_EXIT|None": Stuck,
		"PENDING|JobHeldUser": Waiting, "PENDING|JobHeldAdmin": Waiting, "REQUEUE_HOLD|JobHeldUser": Waiting,
	} {
		state, reason, _ := strings.Cut(line, "|")
		if task := slurmTask(state, reason); task.Phase != want || !task.Held() {
			t.Errorf("%s is read as %+v", line, task)
		}
	}
	for _, line := range []string{"PENDING|Priority", "PENDING|QOSUsageThreshold", "CANCELLED|JobHeldUser"} {
		state, reason, _ := strings.Cut(line, "|")
		if task := slurmTask(state, reason); task.Held() {
			t.Errorf("%s is read as %+v", line, task)
		}
	}
}

func TestVariablesDoNotOverrideTheSubmitFile(t *testing.T) {
	root := t.TempDir()
	if err := os.WriteFile(filepath.Join(root, "sbatch"), []byte("#!/bin/sh\nexport -p >seen\necho 7"), 0o777); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", root)
	passedOn := map[string]bool{
		"SBATCH_NO_REQUEUE": false, "SBATCH_SIGNAL": false, "SBATCH_TIMELIMIT": false, "SBATCH_MEM_PER_CPU": false, "SBATCH_GPUS": false,
		"SBATCH_ARRAY_INX": false, "SBATCH_OPEN_MODE": false, "SBATCH_WAIT": false, "SBATCH_QOS": false, "SBATCH_CONSTRAINT": false,
		"SBATCH_ACCOUNT": true, "SBATCH_PARTITION": true,
	}
	for name := range passedOn {
		t.Setenv(name, "1")
	}
	resources := Resources{GPUs: 1, Memory: 100, Time: 3600, Directives: []string{"--qos=short -C fast", `--comment="no -A here"`}}
	if _, err := (slurm{}).Submit(t.Context(), Array{Name: "a", Root: root, Shards: []int{0}, Resources: resources}); err != nil {
		t.Fatal(err)
	}
	seen, err := os.ReadFile(filepath.Join(root, "seen"))
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range passedOn {
		if got := strings.Contains(string(seen), name+"="); got != want {
			t.Errorf("sbatch sees %s: %v", name, got)
		}
	}
}
