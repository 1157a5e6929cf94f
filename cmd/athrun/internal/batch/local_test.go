//go:build unix

package batch_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/athrun/athrun/internal/testenv"
)

func TestMergeEqualsSingleRun(t *testing.T) {
	u := newUser(t)
	u.writeTables(130, 1, 400, 90)
	u.env = []string{"PLACE=$HOME 'here'"}
	u.write("job.yaml", jobText+`Weigh: {Note: "$PLACE costs $$5"}`)
	flags := []string{tables, "--skip-events=7", "--evt-max=1000", `--set=Weigh.Line={Title: "\"$HOME\" $(x) $$"}`,
		"--set=ApplicationMgr.TopAlg+=[CPUCruncher/Bad]", "--set=Bad.FailNEvents=250", "--set=EventLoopMgr.MaxFailedEvents=2"}
	u.runSingly(flags...)
	u.submit(0, `(?s)Divided 614 event\(s\) into 3.*Weigh +614 `, append(flags, wait, merged)...)
	u.sameAsSingle("out")
	u.athrun(0, `(?s)0 +\[7, 212\) +done +205 +1 .*2 +\[417, 621\) +done +204 .*3 done`, "status", "out")

	// The folder can be moved, and merged without the input or the job file.
	u.must(os.Rename(u.path("out"), u.path("moved")))
	for _, name := range []string{"in put", "job.yaml", "moved/skim.parquet", "merged.json"} {
		u.must(os.RemoveAll(u.path(name)))
	}
	u.athrun(0, "", "merge", "moved", merged)
	u.sameAsSingle("moved")
}

// The asynchronous host device stands in for a GPU.
func TestShardsOnDifferentDevices(t *testing.T) {
	u := newUser(t)
	flags := []string{"--evt-max=60", "--set=ApplicationMgr.TopAlg+=[LinearTransformTaskExampleAlg/Transform]"}
	u.runSingly(append(flags, "--device=cpu")...)
	u.submit(0, "", append(flags, wait, "--set=StreamPoolSvc.Backend=host", "--set=KernelRunnerSvc.Placement=gpu")...)
	u.must(os.RemoveAll(u.path("out/batch/shards/1")))
	u.submit(0, "Submitted shard 1 ", append(flags, wait, merged, "--device=cpu", "--threads=3")...)
	u.sameAsSingle("out")
	places := map[string]int64{}
	for _, kernel := range u.summary("merged.json").Kernels {
		for place, tasks := range kernel.Tasks {
			places[place] += tasks
		}
	}
	if places["host0"] != 40 || places["cpu"] != 20 {
		t.Errorf("the tasks ran on %v", places)
	}
}

func TestKilledShardsResume(t *testing.T) {
	u := newUser(t)
	u.runSingly()
	u.write("at-150", "kill")
	u.write("at-550", "kill all")
	u.submit(0, "Submitted shard 2 ", append(stepwise, wait, merged, "--parallel=1")...)
	u.sameAsSingle("out")
	for _, shard := range []string{"0", "2"} {
		if log := u.read("out/batch/shards/" + shard + "/log"); !strings.Contains(log, "attempt 2 of 4") || !strings.Contains(log, "Resuming at event") {
			t.Errorf("shard %s did not resume:\n%s", shard, log)
		}
	}
}

func TestFailedShardIsRetriedShownAndRedone(t *testing.T) {
	u := newUser(t)
	u.runSingly()
	u.write("at-350", "fail")
	u.submit(1, `(?s)told to fail.*shard 1 did not finish \(2 done, 1 failed\)`, append(stepwise, wait, merged, "--retries=1")...)
	if s := u.summary("merged.json"); !strings.Contains(s.Error, "shard 1 did not finish") {
		t.Errorf("the summary's error is %q", s.Error)
	}
	u.athrun(0, `(?s)1 +\[200, 400\) +failed +[1-9]\d* +2 .*shards/1/log ends with.*told to fail`, "status", "out")
	if attempts := strings.Count(u.read("out/batch/shards/1/log"), " of 2 on "); attempts != 2 {
		t.Errorf("%d attempts were made", attempts)
	}
	u.athrun(2, "shard 1 is missing", "merge", "out")

	untouched := u.read("out/batch/shards/0/log")
	u.must(os.Remove(u.path("at-350")))
	u.write("out/batch/shards/1/shard/checkpoint.json", "not one that can be resumed")
	u.submit(0, "Submitted shard 1 ", wait, merged)
	u.sameAsSingle("out")
	if u.read("out/batch/shards/0/log") != untouched {
		t.Error("a finished shard ran again")
	}
}

func TestLosingTheTerminalLosesNothing(t *testing.T) {
	u := newUser(t)
	u.runSingly()
	u.write("at-50", "wait")
	command := u.command("submit", "job.yaml", "--shards=3", "--output-dir=out", "--parallel=1", wait)
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	u.must(command.Start())
	u.awaitFile("at-50.reached")
	u.must(syscall.Kill(-command.Process.Pid, syscall.SIGKILL))
	_ = command.Wait()
	u.athrun(0, "1 running, 2 waiting", "status", "out")
	u.submit(0, "Nothing to submit: 1 running, 2 waiting")

	// The shards that have yet to start use the frozen options.
	u.write("job.yaml", "spoilt: [")
	u.must(os.Remove(u.path("at-50")))
	u.await("the shards", func() bool { return strings.Contains(u.athrun(0, "", "status", "out"), "3 done") })
	u.athrun(0, "", "merge", "out", merged)
	u.sameAsSingle("out")
}

func TestCancel(t *testing.T) {
	u := newUser(t)
	slow := []string{"--set=ApplicationMgr.TopAlg+=[CPUCruncher/Slow]", "--set=Slow.avgRuntime=1", "--set=Slow.SleepFraction=1"}
	follower := u.command(append([]string{"submit", "job.yaml", "--shards=3", "--output-dir=out", "--parallel=1", wait}, append(slow, stepwise...)...)...)
	var out strings.Builder
	follower.Stderr = &out
	u.must(follower.Start())
	u.awaitFile("out/batch/shards/0/shard/checkpoint.json")
	u.athrun(0, "Cancelled: 3 cancelled", "cancel", "out")
	if _ = follower.Wait(); follower.ProcessState.ExitCode() != 1 || !strings.Contains(out.String(), "3 cancelled") {
		t.Errorf("submit --wait ended with %v: %s", follower.ProcessState, &out)
	}
	u.athrun(0, `(?s)0 +\[0, 200\) +cancelled +[1-9]\d* +1 .*1 +\[200, 400\) +cancelled +0 +0 `, "status", "out")
	u.athrun(0, "Nothing to cancel", "cancel", "out")
}

func TestMergeRefusesWrongShards(t *testing.T) {
	u := newUser(t)
	u.runSingly()
	u.submit(0, "", wait)
	u.submit(0, "", wait, "--output-dir=other", "--set=ApplicationMgr.RandomSeed=1")
	u.must(os.CopyFS(u.path("good"), os.DirFS(u.path("out/batch/shards"))))
	replace := func(to, from string) {
		u.must(os.RemoveAll(u.path("out/batch/shards/" + to)))
		if from != "" {
			u.must(os.CopyFS(u.path("out/batch/shards/"+to), os.DirFS(u.path(from))))
		}
	}
	before := u.outputs("out")
	for _, c := range []struct{ to, from, want string }{
		{"2", "", "shard 2 is missing"},
		{"1/shard", "", `shard 1 is missing \(shard 1: its file .* is missing`},
		{"1", "good/0", "shards/1 holds a duplicate of shard 0"},
		{"0 copy", "good/0", "0 copy holds a foreign or duplicated shard"},
		{"1", "other/batch/shards/1", "shards/1 holds a foreign shard"},
	} {
		replace(c.to, c.from)
		u.athrun(2, c.want, "merge", "out")
		replace("", "good")
	}

	segments, _ := filepath.Glob(filepath.Join(u.path("good"), "1/shard/*.segment"))
	segment := "out/batch/shards/1/shard/" + filepath.Base(segments[0])
	text := u.read(segment)
	u.write(segment, text[:len(text)-8]+"........")
	u.athrun(2, "shards/1.*damaged.*remove that shard's folder", "merge", "out")
	if after := u.outputs("out"); len(after) != len(before) || after["skim.parquet"] != before["skim.parquet"] {
		t.Error("a refused merge changed the output")
	}
	u.write(segment, text[:len(text)-8])
	u.submit(0, "Submitted shard 1 ", wait, merged)
	u.sameAsSingle("out")
}

func TestAnotherJobIsKeptOut(t *testing.T) {
	u := newUser(t)
	u.writeTables(30)
	u.write("table", "1")
	job := []string{tables, "--set=Weigh.Table=table"}
	u.submit(0, "", append(job, wait)...)
	u.submit(2, "submitted with other options", append(job, "--set=Weigh.Note=new")...)
	u.submit(2, "submitted with --shards 3", append(job, "--shards=4")...)
	u.write("table", "2")
	u.submit(2, "submitted with other input", job...)
	u.write("table", "1")

	u.must(exec.Command("sh", "-c", `cp "$0" "$1" && echo >>"$1"`, u.binary, u.path("rebuilt")).Run())
	u.binary = u.path("rebuilt")
	u.submit(2, "submitted with another build of athrun.* out/batch/athrun", job...)
	u.athrun(0, "(?s)merging with .*out/batch/athrun.*Merging 3 shard", "merge", "out")
	u.writeTables(31)
	u.submit(2, "submitted with other input", job...)
	u.must(os.Remove(u.path("out/batch/athrun")))
	u.athrun(0, "Merging 3 shard", "merge", "out")
	u.writeTables(30)
	u.submit(0, "Nothing to submit", append(job, "--set=OutputSvc.AllowModuleChange=true")...)
	u.submit(0, "Nothing to submit", job...)
}

func TestMoreShardsThanEvents(t *testing.T) {
	u := newUser(t)
	u.runSingly("--evt-max=0")
	u.submit(0, `has 0 event\(s\), so it gets 1 shard`, "--evt-max=0", wait, merged)
	u.sameAsSingle("out")
}

func TestRefusals(t *testing.T) {
	u := newUser(t)
	u.writeTables(3)
	for want, flags := range map[string][]string{
		"want 1 to 100000":           {"--shards=0"},
		`the engine is "pbs"`:        {"--engine=pbs"},
		"such as 4G":                 {"--memory=much"},
		"--retries is -1":            {"--retries=-1"},
		`no property "Nose"`:         {"--set=Weigh.Nose=1"},
		"would never end":            {"--evt-max=-1"},
		"absent.root":                {"--input=absent.root"},
		"no column z":                {tables, "--set=ApplicationMgr.TopAlg+=[CPUCruncher]", "--set=CPUCruncher.inpKeys=z"},
		`Device is "tpu"`:            {"--device=tpu"},
		"cannot set OutputSvc.Shard": {"--set=OutputSvc.Shard=[0, 1]"},
		"writes it too":              {"--set=Skim.File=histograms.root"},
		"cannot transfer ../a":       {"--engine=htcondor", "--dry-run", "--transfer=../a"},
	} {
		if u.submit(2, want, flags...); exists(u.path("out")) {
			t.Fatalf("%q left an output folder", flags)
		}
	}
	u.athrun(2, "--shards must", "submit", "job.yaml")
	u.athrun(2, "out holds no submitted job", "status", "out")
	u.write("out/batch/files/mine", "")
	u.submit(2, "out/batch exists and is not athrun's")
}

func TestClashingFilesAreRefusedBeforeSubmitting(t *testing.T) {
	u := newUser(t)
	u.must(os.Mkdir(u.path("out"), 0o777))
	u.writeTables(10)
	input, err := filepath.Glob(u.path("in put/*"))
	u.must(err)
	u.must(os.Symlink(input[0], u.path("out/linked.root")))
	u.must(os.Link(input[0], u.path("data.1")))
	u.submit(2, "linked.root: it is also an input", tables, "--set=HistogramSvc.File=linked.root")
	u.submit(2, "data.1: it is also an input", tables, wait, "--summary=data.1")
	u.submit(2, "HistogramSvc writes it too", tables, wait, "--set=HistogramSvc.File=h", "--summary=out/h")
	u.submit(2, "athrun keeps its own files", tables, wait, "--summary=out/batch/plan.json")
	if entries, _ := os.ReadDir(u.path("out")); len(entries) != 1 {
		t.Errorf("the output folder holds %v", entries)
	}
	u.submit(0, "", tables, wait)
	u.athrun(2, "data.1: it is also an input", "merge", "out", "--summary=data.1")
	u.athrun(2, "athrun keeps its own files", "merge", "out", "--summary=out/batch/plan.json")
	u.athrun(0, "", "merge", "out")
}

func TestMergeCarriesTreesWithoutTheInputAndReports(t *testing.T) {
	u := newUser(t)
	for _, name := range []string{"early.root", "no_events.root", "late.root"} {
		data, err := os.ReadFile(testenv.Root(t, "testdata", "input", "mixed", name))
		u.must(err)
		u.write("in-"+name, string(data))
	}
	u.write("job.yaml", "ApplicationMgr: {TopAlg: [OutputStream/Skim]}\nEventSelector: {Input: [in-*.root, absent.root], SkipBadFiles: true}")
	u.athrun(0, "", "job.yaml", "--output-dir=single")
	u.submit(0, "", wait, "--trace=trace.json", "--report=first.html")
	for _, name := range []string{"in-early.root", "in-no_events.root", "in-late.root", "out/Skim.root"} {
		u.must(os.Remove(u.path(name)))
	}
	u.athrun(0, "", "merge", "out", "--report=second.html", merged)
	u.athrun(0, "Tree Runs: 3 entries", "inspect", "out/Skim.root")
	if u.read("out/Skim.root") != u.read("single/Skim.root") || len(u.summary("merged.json").SkippedFiles) != 1 {
		t.Error("the merge differs from a single run")
	}
	for _, name := range []string{"trace.json", "first.html", "second.html"} {
		if !strings.Contains(u.read(name), "Skim") {
			t.Errorf("%s does not show the stream", name)
		}
	}
}
