package outputsvc_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/testenv"
)

const resume = "OutputSvc.Resume=true"

// results is the part of a summary that does not depend on how the job was run.
func results(t *testing.T, s *interfaces.Summary) string {
	t.Helper()
	s.LoopSeconds, s.Events.Resumed = 0, 0
	counts := map[string]interfaces.AlgorithmSummary{}
	for _, name := range []string{"Maker", "Spoiler"} { // whether others saw a failed event is a race
		counts[name] = interfaces.AlgorithmSummary{Executed: s.Algorithms[name].Executed, Passed: s.Algorithms[name].Passed}
	}
	s.Algorithms = counts
	text, err := json.Marshal(s)
	check(t, err)
	return string(text)
}

func TestResumeEqualsAnUnbrokenRun(t *testing.T) {
	whole, broken := t.TempDir(), t.TempDir()
	twoFailures := slices.Clip(append(twoFailures, noPlots))
	want := results(t, run(t, whole, twoFailures...))
	for i, at := range []int64{0, 700, 2100} {
		interrupt(t, broken, at, append(twoFailures, resume, "OutputSvc.CheckpointInterval=1ns", fmt.Sprint("AvalancheSchedulerSvc.ThreadPoolSize=", 1+i))...)
		for name := range contents(t, broken) {
			if !strings.HasPrefix(name, ".athrun-checkpoint") {
				t.Errorf("the interrupted job left %s", name)
			}
		}
	}
	summary := run(t, broken, append(twoFailures, resume, "EventDataSvc.EventSlots=1", "ApplicationMgr.Device=cpu", "ApplicationMgr.EvtMax=3e3", "Maker.Line=line")...)
	if n := summary.Events.Resumed; n <= 2100 || n >= 3000 {
		t.Errorf("it resumed after %d events", n)
	}
	if got := results(t, summary); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
	sameFiles(t, broken, contents(t, whole))
}

// The signal comes when another worker has taken over costly events, far ahead of the oldest.
func TestResumeAfterASignalAmongSharedEvents(t *testing.T) {
	const cheap, threads = 30_000, 8
	whole, broken := t.TempDir(), t.TempDir()
	settings := []string{noPlots, resume, "ApplicationMgr.EvtMax=60000", "Spoiler.Fail=[5, 30002, 59000]", "EventLoopMgr.MaxFailedEvents=3",
		fmt.Sprint("AvalancheSchedulerSvc.ThreadPoolSize=", threads)}
	want := results(t, run(t, whole, settings...))

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var costly atomic.Int64
	setHook(t, func(evt *core.Event) {
		if evt.Entry() >= cheap {
			if costly.Add(1) == 3*threads {
				cancel()
			}
			time.Sleep(50 * time.Millisecond)
		}
	})
	if _, err := newJob(broken, settings...).Run(ctx); !errors.Is(err, context.Canceled) {
		t.Fatalf("the job ended with %v", err)
	}
	hook.Store(nil)

	summary := run(t, broken, settings...)
	if n := summary.Events.Resumed; n < cheap || n > cheap+costly.Load() {
		t.Errorf("it resumed after %d events, though %d costly ones had run", n, costly.Load())
	}
	if got := results(t, summary); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
	sameFiles(t, broken, contents(t, whole))
}

func TestEarlierFailuresCountAfterResuming(t *testing.T) {
	dir, settings := t.TempDir(), []string{noPlots, resume, "Spoiler.Fail=[5, 2000]", "EventLoopMgr.MaxFailedEvents=1"}
	interrupt(t, dir, 100, settings...)
	if _, err := newJob(dir, settings...).Run(t.Context()); err == nil || !strings.Contains(err.Error(), "event 2000") {
		t.Errorf("the job ended with %v", err)
	}
}

func TestResumeRefusesChanges(t *testing.T) {
	dir, input := t.TempDir(), filepath.Join(t.TempDir(), "input.root")
	replace := func(path, with string) {
		data, err := os.ReadFile(with)
		check(t, err)
		check(t, os.WriteFile(path, data, 0o666))
	}
	original := testenv.Root(t, "testdata", "input", "zlib.root")
	replace(input, original)
	base := []string{noPlots, resume, "EventSelector.Input=" + input}
	interrupt(t, dir, 100, base...)
	saved := contents(t, dir)

	for setting, want := range map[string]string{
		"Maker.BlobSize=1":                     "Maker.BlobSize was 0 and is now 1",
		"ApplicationMgr.EvtMax=200":            "ApplicationMgr.EvtMax was 3000 and is now 200",
		"Maker.Line={X: {Bins: 3}}":            "Maker.Line was",
		"Skim.File=other.root":                 "other output files",
		"EventSelector.Input+=[" + input + "]": "from 1 file(s) to 2",
	} {
		refused(t, want, dir, append(base[:2:2], "EventSelector.Input=["+input+"]", setting)...)
	}
	replace(input, testenv.Root(t, "testdata", "input", "zstd.root"))
	refused(t, "the input has changed", dir, base...)
	replace(input, original)
	refused(t, "Keep", dir, noPlots, "Skim.Keep=Absent") // nor does a refused fresh start lose the checkpoint
	sameFiles(t, dir, saved)

	for name := range saved {
		path := filepath.Join(dir, name)
		good, err := os.ReadFile(path)
		if check(t, err); len(good) > 0 {
			bad := slices.Clone(good)
			bad[len(bad)/2] ^= 1
			check(t, os.WriteFile(path, bad, 0o666))
			refused(t, "is damaged", dir, base...)
			check(t, os.WriteFile(path, good, 0o666))
		}
	}
	if s := run(t, dir, base...); s.Events.Processed != 300 || s.Events.Resumed <= 100 {
		t.Errorf("the events are %+v", s.Events)
	}
}

func TestResumeRefusesAnotherMask(t *testing.T) {
	dir, mask, input := t.TempDir(), filepath.Join(t.TempDir(), "mask.root"), filepath.Join(t.TempDir(), "input.csv")
	check(t, os.WriteFile(input, []byte("run,luminosityBlock\n"+strings.Repeat("1,2\n", 300)), 0o666))
	check(t, os.WriteFile(mask, []byte(`{"1": [[1, 2]]}`), 0o666))
	base := []string{noPlots, resume, "EventSelector.Input=" + input, "ApplicationMgr.TopAlg+=[LumiMaskFilter]", "LumiMaskFilter.Mask=" + mask}
	refused(t, "mask.root: it is also an input", dir, append(base, "Skim.File="+mask)...)
	interrupt(t, dir, 100, base...)
	check(t, os.WriteFile(mask, []byte(`{"1": [[1, 1]]}`), 0o666))
	refused(t, "mask.root has changed", dir, base...)
}

func TestMergedShardsEqualOneRun(t *testing.T) {
	common := append(twoFailures, noPlots, "ApplicationMgr.SkipEvents=3")
	whole, merged := t.TempDir(), t.TempDir()
	want := results(t, run(t, whole, common...))
	shard := func(entries string, more ...string) string {
		dir := t.TempDir()
		run(t, dir, slices.Concat(common, more, []string{"OutputSvc.Shard=" + entries})...)
		return dir
	}
	merge := func(dirs ...string) []string {
		return append(slices.Clone(common), "OutputSvc.Merge=["+strings.Join(dirs, ", ")+"]")
	}
	a, empty, b, c := shard("[0, 1000]"), shard("[1000, 1000]"), t.TempDir(), shard("[2500, -1]")
	middle := append(slices.Clone(common), resume, "OutputSvc.Shard=[1000, 2500]")
	interrupt(t, b, 1500, middle...)
	refused(t, "has not finished", merged, merge(a, b, c)...)
	refused(t, "another shard", b, append(slices.Clone(middle), "OutputSvc.Shard=[1000, 2400]")...)
	run(t, b, middle...)

	refused(t, "from 1000 up to 2500 is missing", merged, merge(a, c)...)
	refused(t, "from 3 up to 1000 is missing", merged, merge(b, c)...)
	refused(t, "from 2500 on is missing", merged, merge(a, b)...)
	refused(t, "entry 1000 is also in", merged, merge(a, b, b, c)...)
	refused(t, "holds no shard", merged, merge(a, b, whole)...)
	refused(t, "RandomSeed was 7", merged, merge(a, b, shard("[2500, -1]", "ApplicationMgr.RandomSeed=7"))...)

	for range 2 { // merging leaves the shards as they were
		if got := results(t, run(t, merged, merge(c, a, b, empty)...)); got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
		sameFiles(t, merged, contents(t, whole))
	}
}
