// Package outside_test replaces OutputSvc with only what a user's module can import.
package outside_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/core/app"
	"github.com/athrun/athrun/interfaces"
	_ "github.com/athrun/athrun/services"
)

func init() {
	core.Declare("Numberer", func() *numberer { return &numberer{FailAt: -1} })
	core.Declare("PlainOutput", func() *plainOutput { return new(plainOutput) })
	core.Declare("ForgetfulOutput", func() *forgetfulOutput { return new(forgetfulOutput) })
	core.Declare("ResumingOutput", func() *resumingOutput { return new(resumingOutput) })
}

type numberer struct {
	core.Algorithm
	Number core.Out[int64]
	FailAt int64
}

func (a *numberer) Execute(evt *core.Event) error {
	if evt.Entry() == a.FailAt {
		return errors.New("spoiled")
	}
	a.Number.Put(evt, evt.Entry())
	return nil
}

// plainOutput writes files straight to their names, and takes no checkpoints.
type plainOutput struct {
	core.Service
	ApplicationMgr interfaces.IApplicationMgr
	files          map[string]func(*os.File) error
}

func (s *plainOutput) AddFile(_ interfaces.IComponent, name string, write func(*os.File) error) {
	if s.files == nil {
		s.files = map[string]func(*os.File) error{}
	}
	s.files[name] = write
}

func (*plainOutput) DependOn(string)    {}
func (*plainOutput) Provenance() string { return `{"by":"a user"}` }

func (s *plainOutput) Finalize() error {
	if s.ApplicationMgr.Err() != nil {
		return nil
	}
	for name, write := range s.files {
		file, err := os.Create(filepath.Join(s.ApplicationMgr.Settings().OutputDir, name))
		if err != nil {
			return err
		}
		if err := errors.Join(write(file), file.Close()); err != nil {
			return err
		}
	}
	return nil
}

// forgetfulOutput claims checkpoints, but has no place in them for streams.
type forgetfulOutput struct{ plainOutput }

func (*forgetfulOutput) Remaining() (skip, most, failed int64) { return 0, -1, 0 }
func (*forgetfulOutput) InputOpened() error                    { return nil }
func (*forgetfulOutput) Interval() time.Duration               { return 0 }
func (*forgetfulOutput) Checkpoint() error                     { return nil }
func (*forgetfulOutput) Congested() bool                       { return false }

// resumingOutput processes the entries from First up to End, after the segments of its last run.
type resumingOutput struct {
	forgetfulOutput
	First, End int64
	Segment    string
	stream     interfaces.IOutputStream
}

var keptSegments []interfaces.Segment

func (s *resumingOutput) Remaining() (skip, most, failed int64) { return s.First, s.End - s.First, 0 }
func (s *resumingOutput) AddStream(st interfaces.IOutputStream) { s.stream = st }
func (s *resumingOutput) NewSegmentPath() string                { return s.Segment }

func (s *resumingOutput) InputOpened() error {
	for _, segment := range keptSegments {
		if err := s.stream.AdoptSegment(segment); err != nil {
			return err
		}
	}
	return nil
}

func (s *resumingOutput) Finalize() (err error) {
	keptSegments, err = s.stream.CloseSegments()
	return errors.Join(err, s.plainOutput.Finalize())
}

const numbered = 2000

func runReplaced(t *testing.T, service, dir string, settings ...string) error {
	job := app.NewJob().Set("ApplicationMgr.TopAlg=[Numberer, OutputStream/Skim]", "ApplicationMgr.ExtSvc=["+service+"/OutputSvc]",
		"Skim.File=skim.parquet", "AvalancheSchedulerSvc.ThreadPoolSize=3").Set(settings...)
	app.SetValue(job, "ApplicationMgr", "EvtMax", numbered)
	app.SetValue(job, "ApplicationMgr", "OutputDir", dir)
	job.Log = io.Discard
	_, err := job.Run(t.Context())
	return err
}

// checkSkim wants the folder to hold only the skim, with every event in order.
func checkSkim(t *testing.T, dir string) {
	t.Helper()
	type row struct{ Number int64 }
	want := make([]row, numbered)
	for i := range want {
		want[i].Number = int64(i)
	}
	path := filepath.Join(dir, "skim.parquet")
	if got, err := parquet.ReadFile[row](path); err != nil || !slices.Equal(got, want) {
		t.Errorf("the skim's %d rows are not the job's events: %v", len(got), err)
	}
	if data, _ := os.ReadFile(path); !strings.Contains(string(data), `{"by":"a user"}`) {
		t.Error("the skim lacks the service's provenance")
	}
	if files, _ := os.ReadDir(dir); len(files) != 1 {
		t.Errorf("the folder holds %v", files)
	}
}

func TestStreamWithAReplacementThatHasNoCheckpoints(t *testing.T) {
	dir := t.TempDir()
	if err := runReplaced(t, "PlainOutput", dir, "Numberer.FailAt=1500"); err == nil || !strings.Contains(err.Error(), "spoiled") {
		t.Errorf("the failing job ended with %v", err)
	}
	if files, _ := os.ReadDir(dir); len(files) != 0 {
		t.Errorf("the failing job left %v", files)
	}
	if err := runReplaced(t, "PlainOutput", dir); err != nil {
		t.Fatal(err)
	}
	checkSkim(t, dir)
}

func TestStreamWithAReplacementThatResumes(t *testing.T) {
	dir, segments := t.TempDir(), t.TempDir()
	keptSegments = nil
	for _, part := range [][2]string{{"0", "700"}, {"700", "2000"}} {
		err := runReplaced(t, "ResumingOutput", dir,
			"OutputSvc.First="+part[0], "OutputSvc.End="+part[1], "OutputSvc.Segment="+filepath.Join(segments, part[0]))
		if err != nil {
			t.Fatal(err)
		}
	}
	checkSkim(t, dir)
}

func TestCheckpointsThatWouldLoseEventsAreRefused(t *testing.T) {
	err := runReplaced(t, "ForgetfulOutput", t.TempDir())
	if !errors.Is(err, app.ErrRefused) || !strings.Contains(err.Error(), "IStreamCheckpointer") {
		t.Errorf("the job ended with %v", err)
	}
}
