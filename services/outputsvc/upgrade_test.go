package outputsvc_test

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/athrun/athrun/internal/testenv"
	"github.com/athrun/athrun/internal/version"
)

func checkpoints(t *testing.T, dir string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, ".athrun-checkpoint-*", "checkpoint.json"))
	check(t, err)
	return paths
}

// editCheckpoint replaces what a pattern matches in the folder's only checkpoint, and seals it again.
func editCheckpoint(t *testing.T, dir, pattern, with string) {
	t.Helper()
	path := checkpoints(t, dir)[0]
	text, err := os.ReadFile(path)
	check(t, err)
	var file struct{ State json.RawMessage }
	check(t, json.Unmarshal(text, &file))
	state := regexp.MustCompile(pattern).ReplaceAll(file.State, []byte(with))
	if string(state) == string(file.State) {
		t.Fatalf("%s is not in %s", pattern, state)
	}
	check(t, os.WriteFile(path, fmt.Appendf(nil, `{"format":1,"checksum":%d,"state":%s}`, crc32.ChecksumIEEE(state), state), 0o666))
}

// logOf runs a job, which must succeed.
func logOf(t *testing.T, dir string, settings ...string) string {
	t.Helper()
	job := newJob(dir, settings...)
	_, err := job.Run(t.Context())
	check(t, err)
	return fmt.Sprint(job.Log)
}

func TestProvenanceListsEveryVersionThatContributed(t *testing.T) {
	dir, own := t.TempDir(), version.String()
	for i, earlier := range []string{"v0.1.0", "v0.2.0"} {
		interrupt(t, dir, int64(100+500*i), noPlots, resume)
		editCheckpoint(t, dir, `"job":\{"version":"[^"]*"`, `"job":{"version":"`+earlier+`"`)
	}
	log := logOf(t, dir, noPlots, resume)
	if strings.Count(log, "The stored work is of athrun v0.") != 2 || strings.Contains(log, "Corrected") {
		t.Errorf("the log is:\n%s", log)
	}
	file, _ := open(t, filepath.Join(dir, "Skim.root"))
	provenance, err := file.Provenance()
	if want := `"versions":["` + own + `","v0.1.0","v0.2.0"]`; err != nil || !strings.Contains(provenance, want) {
		t.Errorf("%s is not in %s: %v", want, provenance, err)
	}
}

func TestAnotherVersionOfTheUsersModuleNeedsConsent(t *testing.T) {
	dir := t.TempDir()
	interrupt(t, dir, 100, noPlots)
	editCheckpoint(t, dir, `"version":"[^"]*"`, `"version":"v0.1.0 in example.org/mine v1.0.0"`)
	refused(t, "--set OutputSvc.AllowModuleChange=true", dir, noPlots, resume)
	if s := run(t, dir, noPlots, resume, "OutputSvc.AllowModuleChange=true"); s.Events.Resumed == 0 {
		t.Error("the job started afresh")
	}
}

func TestWhatTheEarlierReleaseLackedHadItsDefault(t *testing.T) {
	for _, c := range []struct{ lacked, theDefault, other string }{
		{`,"BlobSize":0`, "Maker.BlobSize=0", "Maker.BlobSize=1"},
		{`"Name":"line",`, "Maker.Line={Name: line}", "Maker.Line={Name: other}"},
		{`"EventLoopMgr":\{[^}]*\},`, "EventLoopMgr.MaxFailedEvents=0", "EventLoopMgr.MaxFailedEvents=1"},
	} {
		for _, settings := range [][]string{{noPlots, resume}, {noPlots, resume, c.theDefault}} {
			dir := t.TempDir()
			interrupt(t, dir, 100, noPlots)
			editCheckpoint(t, dir, c.lacked, "")
			property, _, _ := strings.Cut(c.other, "=")
			refused(t, property+" was", dir, noPlots, resume, c.other)
			if s := run(t, dir, settings...); s.Events.Resumed == 0 {
				t.Errorf("without %s the job started afresh", c.lacked)
			}
		}
	}
}

func TestResumeRefusesOtherDataUnderAnEqualFooter(t *testing.T) {
	dir, input := t.TempDir(), filepath.Join(t.TempDir(), "input.parquet")
	data, err := os.ReadFile(testenv.Root(t, "testdata", "input", "zstd.parquet"))
	check(t, err)
	check(t, os.WriteFile(input, data, 0o666))
	base := []string{noPlots, resume, "Skim.Keep=[Entry]", "Skim.Drop=[]"}
	interrupt(t, dir, 100, append(base, "EventSelector.Input="+input)...)

	moved := filepath.Join(t.TempDir(), "moved.parquet")
	check(t, os.WriteFile(moved, data, 0o666))
	data[100]++
	check(t, os.WriteFile(input, data, 0o666))
	refused(t, "the input has changed", dir, append(base, "EventSelector.Input="+input)...)
	if s := run(t, dir, append(base, "EventSelector.Input="+moved)...); s.Events.Resumed == 0 {
		t.Error("the job started afresh")
	}
}

func TestCheckpointWithOtherOutputsIsDiscardedByItsJobAlone(t *testing.T) {
	dir := t.TempDir()
	interrupt(t, dir, 100)
	for _, otherJob := range [][]string{
		{"ApplicationMgr.TopAlg+=[Spoiler/Second]"},
		{"HistogramSvc.File=other.root", "Skim.File=skim2.root", "All.File=all2.root"},
	} {
		log := logOf(t, dir, append(otherJob, noPlots, resume)...)
		if len(checkpoints(t, dir)) != 1 || !strings.Contains(log, "is left alone") {
			t.Fatalf("with %v the log is:\n%s", otherJob, log)
		}
	}
	refused(t, "other output files", dir, noPlots, resume)
	if log := logOf(t, dir, noPlots); len(checkpoints(t, dir)) != 0 || !strings.Contains(log, "Discarded the checkpoint") {
		t.Fatalf("the log is:\n%s", log)
	}
	run(t, dir, noPlots, resume)
}
