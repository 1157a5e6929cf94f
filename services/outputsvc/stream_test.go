package outputsvc_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/core/app"
	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/testenv"
)

func TestStreamsWriteAcceptedEventsInOrder(t *testing.T) {
	dir := t.TempDir()
	run(t, dir, append(twoFailures, "AvalancheSchedulerSvc.ThreadPoolSize=4", "ApplicationMgr.SkipEvents=2")...)
	if got := fmt.Sprint(slices.Sorted(maps.Keys(contents(t, dir)))); got != "[Skim.root events/all.parquet histograms.root line.png maps/xy.png]" {
		t.Errorf("the folder holds %s", got)
	}
	var all, accepted, negated, layers []int64
	var cells []uint16
	for entry := int64(2); entry < 3002; entry++ {
		if entry == 5 || entry == 2000 {
			continue
		}
		if all = append(all, entry); entry%3 != 0 {
			accepted, negated = append(accepted, entry), append(negated, -entry)
			cells = append(cells, slices.Repeat([]uint16{uint16(entry)}, int(entry%3))...)
			for i := range entry % 4 {
				layers = append(layers, entry+i)
			}
		}
	}
	file, skim := open(t, filepath.Join(dir, "Skim.root"))
	_, everything := open(t, filepath.Join(dir, "events/all.parquet"))
	if got := columnNames(skim) + "; " + columnNames(everything); got != "Entry nHit Hit_energy Hit_L Best_energy Best_L nCells Cells nClusters Clusters_energy Clusters_L; Entry Hit_energy Hit_L" {
		t.Errorf("the columns are %s", got)
	}
	for name, want := range map[string][]int64{"Entry": accepted, "Best_L": negated, "Hit_L": layers, "Clusters_L": layers} {
		if !slices.Equal(columnar.Values[int64](vector(t, skim, name)), want) {
			t.Errorf("the skim's %s is wrong", name)
		}
	}
	if !slices.Equal(columnar.Values[uint16](vector(t, skim, "Cells")), cells) || !slices.Equal(columnar.Values[int64](vector(t, everything, "Entry")), all) {
		t.Error("the skim's Cells or the other stream's Entry is wrong")
	}

	text, err := file.Provenance()
	check(t, err)
	var provenance struct {
		Events struct {
			First, Read int64
			Failed      []int64
		}
		Options json.RawMessage
	}
	check(t, json.Unmarshal([]byte(text), &provenance))
	if got := fmt.Sprint(provenance.Events); got != "{2 3000 [5 2000]}" {
		t.Errorf("the provenance has the events %s", got)
	}
	// The stored options are a job file that makes the same files again.
	stored, again := filepath.Join(t.TempDir(), "stored.json"), t.TempDir()
	check(t, os.WriteFile(stored, provenance.Options, 0o666))
	job := app.NewJob(stored).Set("All.File=events/all.parquet", "MessageSvc.OutputLevel=FATAL")
	app.SetValue(job, "ApplicationMgr", "OutputDir", again)
	_, err = job.Run(t.Context())
	check(t, err)
	sameFiles(t, again, contents(t, dir))
}

func TestSkimKeepsInputColumnsExactly(t *testing.T) {
	for _, input := range []string{"types.root", "types.parquet"} {
		input = testenv.Root(t, "testdata", "input", input)
		dir := t.TempDir()
		run(t, dir, noPlots, "EventSelector.Input="+input, "Chain.Members=[Maker]", "ApplicationMgr.TopAlg+=[OutputStream/Skim]",
			"Skim.Drop=[Label, 'uint*']", "All.Keep='*'", "All.Drop=Label", "All.Compression=zlib")
		_, original := open(t, input)
		_, skim := open(t, filepath.Join(dir, "Skim.root"))
		_, all := open(t, filepath.Join(dir, "events/all.parquet"))
		compared := 0
		for _, c := range original.Columns() {
			for table, kept := range map[columnar.Table]bool{all: true, skim: !strings.HasPrefix(c.Name, "uint")} {
				if kept = kept && c.Type.Kind != columnar.Invalid; kept != (table.Find(c.Name) >= 0) {
					t.Errorf("%s: kept is %v", c.Name, !kept)
				} else if kept && table.Columns()[table.Find(c.Name)].Problem == "" {
					compared++
					if !reflect.DeepEqual(valuesOf(vector(t, table, c.Name)), valuesOf(vector(t, original, c.Name))) {
						t.Errorf("%s of %s has changed", c.Name, input)
					}
				}
			}
		}
		if compared < 30 {
			t.Errorf("only %d columns were compared", compared)
		}
	}
}

func TestRefusals(t *testing.T) {
	dir := t.TempDir()
	input := filepath.Join(dir, "input.root")
	data, err := os.ReadFile(testenv.Root(t, "testdata", "input", "zlib.root"))
	check(t, err)
	check(t, os.WriteFile(input, data, 0o666))
	check(t, os.Symlink(input, filepath.Join(dir, "link.root")))
	check(t, os.Mkdir(filepath.Join(dir, "folder.root"), 0o777))
	before := contents(t, dir)
	for setting, want := range map[string]string{
		"Skim.File=input.root":           "input.root: it is also an input",
		"HistogramSvc.File=link.root":    "link.root: it is also an input",
		"Skim.File=folder.root":          "not a plain file",
		"Skim.File=input.root/x.root":    "not a directory",
		"Skim.File=./histograms.root":    "HistogramSvc writes it too",
		"Skim.File=skim.txt":             "must end in .root or .parquet",
		"Skim.Keep=[Entyr]":              `"Entyr" in Keep matches no product or input column; did you mean "Entry"?`,
		"Skim.Keep='[a'":                 "want a name or a glob",
		"Skim.Drop=[]":                   `cannot write "Label" (complex64)`,
		"Skim.Drop='*'":                  "leave nothing to write",
		"Skim.Compression=rar":           "want zstd, zlib or none",
		"Maker.Cells=Hit_L":              `the column "Hit_L" twice`,
		"Maker.Cells=a/b":                "cannot name a ROOT branch",
		"Maker.Line=../escape":           "cannot name a histogram",
		"Maker.Line=maps":                "both a histogram and the folder",
		"OutputSvc.Shard=[5, 2]":         "want [first, end]",
		"EventSelector.Tree=nonexistent": "nonexistent",
	} {
		refused(t, want, dir, "EventSelector.Input="+input, setting)
	}
	refused(t, "cannot write to the output folder", input)
	sameFiles(t, dir, before)
}

type gains struct {
	core.Algorithm
	Gain core.Condition[float64]
}

func (a *gains) Execute(evt *core.Event) error {
	a.Gain.Put(evt, 1, core.Runs(evt.ID().Run, evt.ID().Run))
	return nil
}

func init() { core.Declare("Gains", func() *gains { return new(gains) }) }

func TestKeepExplainsWhatItCannotMatch(t *testing.T) {
	dir := t.TempDir()
	input := filepath.Join(dir, "input.csv")
	check(t, os.WriteFile(input, []byte("nMuon,Muon_pt\n1,2\n"), 0o666))
	refused(t, `did you mean "Muon_*"?`, dir, "EventSelector.Input="+input, "Skim.Keep=[Muon]")
	refused(t, `"Gain" is a condition`, dir, "ApplicationMgr.TopAlg+=[Gains]", "Skim.Keep=[Gain]")
}

func TestFailedRunKeepsTheEarlierResult(t *testing.T) {
	dir := t.TempDir()
	run(t, dir, noPlots)
	before := contents(t, dir)
	if _, err := newJob(dir, noPlots, "Spoiler.Fail=2900").Run(t.Context()); err == nil {
		t.Fatal("the job succeeded")
	}
	sameFiles(t, dir, before)
}

func TestSecondJobOnTheSameOutputsIsRefused(t *testing.T) {
	dir := t.TempDir()
	var tried atomic.Bool
	setHook(t, func(evt *core.Event) {
		if evt.Entry() == 1000 && !tried.Swap(true) {
			refused(t, "another job is writing the same outputs", dir, noPlots)
		}
	})
	run(t, dir, noPlots)
	if files := contents(t, dir); len(files) != 3 || !tried.Load() {
		t.Errorf("the first job left %v", files)
	}
}

func TestOverlappingOutputsOfAnotherJobAreRefused(t *testing.T) {
	parent := t.TempDir()
	first, second := filepath.Join(parent, "first"), filepath.Join(parent, "second")
	const shared = "Skim.File=../skim.root"
	var tried atomic.Bool
	setHook(t, func(evt *core.Event) {
		if evt.Entry() != 1000 || tried.Swap(true) {
			return
		}
		refused(t, "skim.root: another job is writing it", second, noPlots, shared)
		refused(t, "histograms.root: another job is writing it", first, noPlots, "Skim.File=other.root", "All.File=other.parquet")
		apart := newJob(first, noPlots, "Skim.File=other.root", "All.File=other.parquet", "HistogramSvc.File=other_histograms.root")
		if _, err := apart.Run(t.Context()); err != nil {
			t.Error(err)
		}
	})
	run(t, first, noPlots, shared)
	if files := contents(t, parent); len(files) != 6 || !tried.Load() {
		t.Errorf("the jobs left %v", files)
	}
	run(t, second, noPlots, shared)
}

func TestAnEventThatFailsAfterAStreamIsWithdrawn(t *testing.T) {
	dir := t.TempDir()
	summary := run(t, dir, append(twoFailures, noPlots, "ApplicationMgr.TopAlg=[Sequencer/Chain, OutputStream/All]",
		"Chain.Members=[Maker, OutputStream/Skim, Spoiler]")...)
	_, skim := open(t, filepath.Join(dir, "Skim.root"))
	entries := columnar.Values[int64](vector(t, skim, "Entry"))
	if had := summary.Algorithms["Skim"].Executed; had != 2000 || len(entries) != 1998 || slices.Contains(entries, 5) || slices.Contains(entries, 2000) {
		t.Errorf("the stream had %d events and wrote %d", had, len(entries))
	}
}

func TestSlowEventBoundsBufferedOutput(t *testing.T) {
	// begunBehind counts the events that begin while the first waits, until nothing more can happen.
	begunBehind := func(maxBuffer string) (n int64) {
		synctest.Test(t, func(t *testing.T) {
			var begun atomic.Int64
			setHook(t, func(evt *core.Event) {
				if evt.Entry() > 0 {
					begun.Add(1)
					return
				}
				evt.Block(synctest.Wait)
				n = begun.Load()
			})
			// A shard makes no files, whose compressors are pooled and must not be shared with a bubble.
			run(t, t.TempDir(), "OutputSvc.Shard=[0, -1]", "Maker.BlobSize=100", "All.Keep=Blob", "OutputSvc.MaxBuffer="+maxBuffer, "EventDataSvc.EventSlots=3")
		})
		return n
	}
	// Ten rows fill the buffer, and each other slot may finish the span of at most 256 that it holds.
	if n := begunBehind("1kB"); n < 9 || n > 10+2*256 {
		t.Errorf("%d events ran behind the slow one", n)
	}
	if n := begunBehind("1GB"); n != 2999 {
		t.Errorf("with room for all, %d events ran behind the slow one", n)
	}
}

func TestUnreadableColumnsAreNotLostInSilence(t *testing.T) {
	input := filepath.Join(t.TempDir(), "input.csv")
	check(t, os.WriteFile(input, []byte("a;b\n1;2\n3;1,234\n"), 0o666))
	job := newJob(t.TempDir(), noPlots, "EventSelector.Input="+input)
	_, err := job.Run(t.Context())
	check(t, err)
	if log := fmt.Sprint(job.Log); strings.Count(log, "Leaving out 1 input column(s) that cannot be read (b)") != 1 {
		t.Errorf("the log is %q", log)
	}
	refused(t, `"b" in Keep cannot be read`, t.TempDir(), "EventSelector.Input="+input, "Skim.Keep=[a, b]")
}

func TestUnfilteredSkimIsWarnedOf(t *testing.T) {
	job := newJob(t.TempDir(), noPlots, "Chain.Sequential=false", "ApplicationMgr.EvtMax=0")
	_, err := job.Run(t.Context())
	check(t, err)
	if log := fmt.Sprint(job.Log); !strings.Contains(log, "Chain is not Sequential") {
		t.Errorf("the log is %q", log)
	}
}
