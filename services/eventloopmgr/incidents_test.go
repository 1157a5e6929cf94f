package eventloopmgr_test

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/services/internal/jobtest"
)

var kindNames = []string{"BeginFile", "EndFile", "BeginRun", "EndRun", "BeginEvent", "EndEvent", "EventsRetired"}

// listening returns a job over two files, with a run that spans both, and one listener to everything.
func listening(listener func(interfaces.Incident) error) jobtest.Job {
	return jobtest.Job{
		YAML:   oneProbe,
		Blocks: []*jobtest.Block{jobtest.Runs("a", 100, 1, 2), jobtest.Runs("a", 100, 2), jobtest.Runs("b", 100, 2, 3)},
		Initialize: func(p *jobtest.Probe) error {
			for kind := range kindNames {
				p.IncidentSvc.Listen(interfaces.IncidentKind(kind), listener)
			}
			return nil
		},
		Execute: func(_ *jobtest.Probe, evt *core.Event) error {
			evt.Block(runtime.Gosched)
			return nil
		},
	}
}

func TestIncidents(t *testing.T) {
	const start = "BeginFile a 0, BeginRun 1 0, EndRun 1 100, BeginRun 2 100, "
	for most, want := range map[int]string{
		-1:  start + "EndFile a 300, BeginFile b 300, EndRun 2 400, BeginRun 3 400, EndRun 3 500, EndFile b 500",
		150: start + "EndRun 2 150, EndFile a 150",
		300: start + "EndRun 2 300, EndFile a 300",
		0:   "",
	} {
		for _, threads := range []int{1, 8} {
			var begun, ended atomic.Int64
			var boundaries []string
			var retired int64
			result := listening(func(i interfaces.Incident) error {
				switch i.Kind {
				case interfaces.BeginEvent:
					begun.Add(1)
				case interfaces.EndEvent:
					ended.Add(1)
				case interfaces.EventsRetired:
					if i.Entry <= retired || ended.Load() < i.Entry {
						t.Errorf("%d are retired after %d, and %d have ended", i.Entry, retired, ended.Load())
					}
					retired = i.Entry
				default:
					if begun.Load() != i.Entry || ended.Load() != i.Entry {
						t.Errorf("%s at %d, when %d events have begun and %d ended", kindNames[i.Kind], i.Entry, begun.Load(), ended.Load())
					}
					what := i.File
					if what == "" {
						what = fmt.Sprint(i.ID.Run)
					}
					boundaries = append(boundaries, fmt.Sprintf("%s %s %d", kindNames[i.Kind], what, i.Entry))
				}
				return nil
			}).Run(t, jobtest.Threads(threads), jobtest.Events(most)).Succeeded(t)
			if got := strings.Join(boundaries, ", "); got != want || retired != result.Events.Read {
				t.Errorf("EvtMax %d: %d retired, and\n%s, want\n%s", most, retired, got, want)
			}
		}
	}
}

func TestAListenersFailureFailsTheJob(t *testing.T) {
	for kind, name := range kindNames {
		listening(func(i interfaces.Incident) error {
			if int(i.Kind) == kind && i.Entry >= 300 {
				panic(name)
			}
			return nil
		}).Run(t).Failed(t, "panic: "+name)
	}
}

func TestAFailedEventStillEndsItsRunAndFile(t *testing.T) {
	var open, told atomic.Int64
	job := listening(func(i interfaces.Incident) error {
		open.Add([]int64{1, -1, 1, -1, 1, -1, 0}[i.Kind])
		if i.Err != nil {
			told.Store(i.Entry)
		}
		return nil
	})
	job.Execute = func(_ *jobtest.Probe, evt *core.Event) error {
		if evt.Entry() == 120 {
			return errors.New("no good")
		}
		return nil
	}
	if job.Run(t).Failed(t, "no good"); open.Load() != 0 || told.Load() != 120 {
		t.Errorf("%d beginnings have no end; the error came with entry %d", open.Load(), told.Load())
	}
}

func TestListeningTooLate(t *testing.T) {
	jobtest.Job{YAML: oneProbe, Execute: func(p *jobtest.Probe, _ *core.Event) error {
		p.IncidentSvc.Listen(interfaces.EndRun, func(interfaces.Incident) error { return nil })
		return nil
	}}.Run(t, jobtest.Events(1)).Failed(t, "Listen must be called in Initialize")
}
