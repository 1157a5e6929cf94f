//go:build unix

package eventloopmgr_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/services/internal/jobtest"
)

const sharingThreads = 4

// gathering keeps every hundredth event. If it holds, the events after the cheap ones wait until each thread has
// one, which takes sharing them out, and then until its standard input is closed. The next hundred take Cost.
type gathering struct {
	core.Algorithm
	Number core.Out[int64]
	Holds  bool          `provenance:"-"`
	Cost   time.Duration `provenance:"-"`

	begun, later atomic.Int64
	released     sync.WaitGroup
}

func init() { core.Declare("Gathering", func() *gathering { return new(gathering) }) }

func (a *gathering) Initialize() error {
	a.released.Add(1)
	return nil
}

func (a *gathering) Execute(evt *core.Event) (err error) {
	switch held := a.Holds && evt.Entry() >= cheapEvents && evt.Entry() < cheapEvents+sharingThreads; {
	case held && a.begun.Add(1) == sharingThreads:
		fmt.Println("holding")
		_, err = io.Copy(io.Discard, os.Stdin)
		a.released.Done()
	case held:
		a.released.Wait()
	case a.begun.Load() == sharingThreads && a.later.Add(1) <= 100:
		time.Sleep(a.Cost)
	}
	if evt.Entry()%100 != 0 {
		return evt.Reject()
	}
	a.Number.Put(evt, evt.Entry())
	return err
}

// When the signal comes, the threads have left a gap behind the held events and have run on beyond it. Cheap
// events close that gap. Costly ones cannot, so what lies beyond is retracted.
func TestResumeAfterASignalWhileEventsAreShared(t *testing.T) {
	const events = cheapEvents + 50_000
	job := []string{"ApplicationMgr.TopAlg=[Sequencer/S]", "S.Sequential=true", "S.Members=[Filling, Gathering, OutputStream/Skim]", "Skim.File=skim.parquet",
		"HistogramSvc.Plots=[]", "EventLoopMgr.MaxLead=30000", jobtest.Events(events), "--threads=" + fmt.Sprint(sharingThreads)}
	whole := t.TempDir()
	want := startIn(t, whole, job...).succeed()

	for _, cost := range []string{"0s", "50ms"} {
		dir := t.TempDir()
		p := startIn(t, dir, append(job, "Gathering.Holds=true", "Gathering.Cost="+cost)...)
		p.signalAfter("holding", syscall.SIGTERM)
		p.await("finishing the events in flight")
		_ = p.release.Close()
		prefix := p.end(128+int(syscall.SIGTERM), false, "--resume").Events.Read
		t.Logf("with events of %s the prefix ends at %d", cost, prefix)

		got := startIn(t, dir, append(job, "--resume")...).succeed()
		if prefix < cheapEvents+sharingThreads || prefix >= events || got.Events.Resumed != prefix || got.Events.Processed != events {
			t.Errorf("after a prefix of %d the events are %+v", prefix, got.Events)
		}
		if !bytes.Equal(got.Accumulators["Filling.Entries"], want.Accumulators["Filling.Entries"]) ||
			got.Algorithms["Gathering"].Executed != events || got.Algorithms["Gathering"].Passed != events/100 {
			t.Errorf("the resumed job has %s and %+v", got.Accumulators, got.Algorithms)
		}
		for _, name := range []string{"skim.parquet", "histograms.root"} {
			if !bytes.Equal(readFile(t, dir, name), readFile(t, whole, name)) {
				t.Errorf("%s differs from that of an unbroken job", name)
			}
		}
	}
}

func readFile(t *testing.T, dir, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}
