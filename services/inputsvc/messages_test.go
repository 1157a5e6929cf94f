package inputsvc_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/services/internal/jobtest"
)

func runOn(t *testing.T, inputs []string, settings ...string) jobtest.Result {
	t.Helper()
	seen.values, seen.ids = map[int64]string{}, map[int64]interfaces.EventID{}
	input := `EventSelector.Input=["` + strings.Join(inputs, `", "`) + `"]`
	return jobtest.Job{YAML: "ApplicationMgr: {TopAlg: [OutputStream/Skim]}"}.Run(t, append(settings, input)...)
}

func TestNamesAsOtherProgramsSpellThem(t *testing.T) {
	types := contentOf(t, "types.root")
	dir := t.TempDir()
	path := write(t, filepath.Join(dir, "a.root"), types)
	write(t, filepath.Join(dir, "b.root.1"), types)
	write(t, filepath.Join(dir, "odd.root:name"), types)
	write(t, filepath.Join(dir, "files.txt"), "a.root:analysis/events\nfile:b.root.1\n")
	zlib := fixtures(t, "zlib.root")[0]
	t.Chdir(dir)
	for name, events := range map[string]int64{
		"file:a.root": 300, "file:" + path: 300, "file://" + path: 300, "a.root:analysis/events": 300, "a.root:/analysis/events": 300,
		"file:b.root.1:analysis/events": 300, "?.root:analysis/events": 300, "odd.root:name": 300, "files.txt": 600,
	} {
		if got := runOn(t, []string{name}, reading[float32]("float32")...).Succeeded(t).Events.Processed; got != events {
			t.Errorf("%s gives %d events, want %d", name, got, events)
		}
	}
	runOn(t, []string{"a.root:analysis/events", zlib}, append(reading[float32]("float32"), "EventSelector.Tree=events")...).Succeeded(t)
	runOn(t, []string{"a.root:Runs"}).Refused(t, `a.root: there is no tree "Runs"`)
	runOn(t, []string{"file:a.root:analysis/events"}, "Skim.File="+path).Refused(t, "input")
}

func TestUnclosedFileIsWarnedOfOnce(t *testing.T) {
	result := runOn(t, fixtures(t, "never_closed.root", "empty_folder.root")).Succeeded(t)
	if result.Events.Processed != 1001 || strings.Count(result.Log, "not closed") != 1 {
		t.Errorf("%d events, and the log\n%s", result.Events.Processed, result.Log)
	}
	jobtest.Contains(t, result.Log, "never_closed.root was not closed by its writer; reading the 1000 entries")
}

func TestStreamIsNamedOnlyForWhatItAloneNeeds(t *testing.T) {
	dir := t.TempDir()
	first := write(t, filepath.Join(dir, "first.csv"), "x,y\n0.5,1\n")
	lacksX := write(t, filepath.Join(dir, "lacks.csv"), "y\n1\n")
	both := append(reading[float64]("x"), "ApplicationMgr.TopAlg=[OutputStream/Skim, float64/Probe]")
	runOn(t, []string{first, lacksX}, both...).Refused(t, `lacks.csv: Probe reads "x"`)
	runOn(t, []string{first, lacksX}).Succeeded(t)
}

func TestMaskForOtherRunsIsWarnedOf(t *testing.T) {
	dir := t.TempDir()
	mask := write(t, filepath.Join(dir, "mask.json"), `{"10": [[5, 6]], "20": [[1, 1]]}`)
	for rows, warned := range map[string]bool{"1,5\n15,1\n21,1\n": true, "1,5\n10,4\n": false, "10,7\n": false, "20,1\n": false} {
		events := write(t, filepath.Join(dir, "events.csv"), "run,luminosityBlock\n"+rows)
		log := runOn(t, []string{events}, "ApplicationMgr.TopAlg=[LumiMaskFilter]", fmt.Sprintf("LumiMaskFilter.Mask=%q", mask)).Succeeded(t).Log
		if strings.Contains(log, "no run of the input is in the mask") != warned {
			t.Errorf("for %q the log is\n%s", rows, log)
		}
	}
}
