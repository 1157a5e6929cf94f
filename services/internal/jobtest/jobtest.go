// Package jobtest runs small jobs for the tests of the scheduler and the event loop. It adds to
// athruntest, which runs them: Probe, an algorithm that calls the test, Listed, a source of the events
// that the test lists, and checks of how a job ended.
package jobtest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/athrun/athrun/cmd/athrun/athruntest"
	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/core/app"
	"github.com/athrun/athrun/interfaces"
)

// Job is a job file and what its Probes and Listed do. Jobs run one at a time.
type Job struct {
	YAML string
	// Execute runs between a Probe's reading and its writing.
	Execute func(p *Probe, evt *core.Event) error
	// Initialize is called by each Probe.
	Initialize func(p *Probe) error
	// Blocks are the events of Listed.
	Blocks []*Block
	// Context is the test's unless set.
	Context context.Context
}

// current is the job whose components are being made.
var current = new(Job)

func init() {
	core.Declare("Probe", func() *Probe { return &Probe{job: current} })
	core.Declare("Listed", func() *listed { return &listed{blocks: current.Blocks} })
}

// Result is how a job ended.
type Result struct {
	*interfaces.Summary
	Err error
	Log string
}

// Run runs the job with some assignments on top.
func (j Job) Run(t testing.TB, assignments ...string) Result {
	t.Helper()
	dir := t.TempDir()
	file := filepath.Join(dir, "job.yaml")
	if err := os.WriteFile(file, []byte(j.YAML), 0o666); err != nil {
		t.Fatal(err)
	}
	if j.Context == nil {
		j.Context = t.Context()
	}
	current = &j
	// The check of products would add to the work that these tests time and count.
	options := []athruntest.Option{athruntest.File(file), athruntest.Set("ApplicationMgr.CheckProducts=false"), athruntest.Set(assignments...)}
	if j.Blocks != nil {
		options = append(options, athruntest.Set("ApplicationMgr.EvtSel=Listed"))
	}
	var log lockedText
	summary, err := athruntest.Try(surroundings{t, j.Context, &log, dir}, options...)
	log.Lock()
	defer log.Unlock()
	return Result{summary, err, log.text.String()}
}

// surroundings is a test that gives athruntest another context, log and folder than its own.
type surroundings struct {
	testing.TB
	ctx context.Context
	log io.Writer
	dir string
}

func (s surroundings) Context() context.Context { return s.ctx }
func (s surroundings) Output() io.Writer        { return s.log }
func (s surroundings) TempDir() string          { return s.dir }

// lockedText may still be written to by an abandoned job.
type lockedText struct {
	sync.Mutex
	text strings.Builder
}

func (l *lockedText) Write(p []byte) (int, error) {
	l.Lock()
	defer l.Unlock()
	return l.text.Write(p)
}

// Succeeded ends the test unless the job did.
func (r Result) Succeeded(t testing.TB) Result {
	t.Helper()
	if r.Err != nil {
		t.Fatal(r.Err)
	}
	return r
}

// Failed checks that the run began, and ended in an error with all the given parts.
func (r Result) Failed(t testing.TB, parts ...string) Result {
	t.Helper()
	if r.Err == nil || errors.Is(r.Err, app.ErrRefused) {
		t.Fatalf("want a failed run, got the error %v", r.Err)
	}
	Contains(t, r.Err.Error(), parts...)
	return r
}

// Refused checks that the job ended before its first event, in an error with all the given parts.
func (r Result) Refused(t testing.TB, parts ...string) {
	t.Helper()
	if !errors.Is(r.Err, app.ErrRefused) || r.Events.Read != 0 {
		t.Fatalf("want a refusal, got %d events and the error %v", r.Events.Read, r.Err)
	}
	Contains(t, r.Err.Error(), parts...)
}

// Contains checks that the text has all the parts.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

// Threads is the assignment that sets the number of workers.
func Threads(n int) string { return fmt.Sprint("AvalancheSchedulerSvc.ThreadPoolSize=", n) }

// Slots is the assignment that sets the number of events in flight.
func Slots(n int) string { return fmt.Sprint("EventDataSvc.EventSlots=", n) }

// Events is the assignment that sets the number of events.
func Events(n int) string { return fmt.Sprint("ApplicationMgr.EvtMax=", n) }

// Probe writes the entry to each key, and checks that it reads the same.
type Probe struct {
	core.Algorithm
	Reads   []core.In[int64]
	MayRead []core.OptionalIn[int64]
	Writes  []core.Out[int64]
	// Forgets leaves the keys unwritten.
	Forgets bool

	IncidentSvc interfaces.IIncidentSvc

	job *Job
}

// Initialize implements interfaces.IInitializer.
func (p *Probe) Initialize() error {
	if p.job.Initialize == nil {
		return nil
	}
	return p.job.Initialize(p)
}

// Execute implements interfaces.IAlgorithm.
func (p *Probe) Execute(evt *core.Event) (err error) {
	for i := range p.Reads {
		if got := p.Reads[i].Get(evt); got != evt.Entry() {
			return fmt.Errorf("%s is from event %d", p.Reads[i].Key(), got)
		}
	}
	for i := range p.MayRead {
		if got, ok := p.MayRead[i].Get(evt); ok && got != evt.Entry() {
			return fmt.Errorf("%s is from event %d", p.MayRead[i].Key(), got)
		}
	}
	if p.job.Execute != nil {
		err = p.job.Execute(p, evt)
	}
	for i := 0; i < len(p.Writes) && !p.Forgets; i++ {
		p.Writes[i].Put(evt, evt.Entry())
	}
	return err
}

// Block is some events of Listed. If Err is set, Listed returns that in its place.
type Block struct {
	Path string
	IDs  []interfaces.EventID
	Err  error
	// Released counts the calls of Release.
	Released atomic.Int32
}

// Len implements interfaces.IEventBlock, as do the next four.
func (b *Block) Len() int { return len(b.IDs) }

// File is Path.
func (b *Block) File() string { return b.Path }

// ID is an element of IDs.
func (b *Block) ID(i int) (interfaces.EventID, bool) { return b.IDs[i], true }

// Load puts nothing.
func (b *Block) Load(int, *core.Event) error { return nil }

// Release adds to Released.
func (b *Block) Release() { b.Released.Add(1) }

// Runs returns a block with the given number of events of each run, ten to a luminosity block.
func Runs(path string, events int, runs ...uint32) *Block {
	b := &Block{Path: path}
	for _, run := range runs {
		for i := range events {
			b.IDs = append(b.IDs, interfaces.EventID{Run: run, Lumi: uint32(1 + i/10), Event: uint64(i)})
		}
	}
	return b
}

type listed struct {
	core.Service
	blocks []*Block
}

func (s *listed) Open(request interfaces.InputRequest) (int64, error) {
	if request.Skip > 0 || len(request.Columns) > 0 {
		return 0, errors.New("listed events have no columns, and cannot be skipped")
	}
	return -1, nil
}

func (s *listed) Next(context.Context) (interfaces.IEventBlock, error) {
	if len(s.blocks) == 0 {
		return nil, io.EOF
	}
	b := s.blocks[0]
	s.blocks = s.blocks[1:]
	return b, b.Err
}

// Gauge counts how many are inside something at once.
type Gauge struct{ now, most atomic.Int64 }

// Enter counts one more.
func (g *Gauge) Enter() {
	now := g.now.Add(1)
	for most := g.most.Load(); now > most && !g.most.CompareAndSwap(most, now); {
		most = g.most.Load()
	}
}

// Leave counts one fewer.
func (g *Gauge) Leave() { g.now.Add(-1) }

// Now is the count.
func (g *Gauge) Now() int { return int(g.now.Load()) }

// Most is the highest count so far.
func (g *Gauge) Most() int { return int(g.most.Load()) }

// Await returns once the count has been n, or with an error if it seems that it never will be.
func (g *Gauge) Await(n int) error {
	if !Eventually(func() bool { return g.Most() >= n }) {
		return fmt.Errorf("only %d ran at once, want %d", g.Most(), n)
	}
	return nil
}

// Eventually waits for a condition, and reports whether it came. Only a failing test waits long.
func Eventually(condition func() bool) bool {
	for began := time.Now(); !condition(); time.Sleep(100 * time.Microsecond) {
		if time.Since(began) > time.Minute {
			return false
		}
	}
	return true
}
