package launch

import (
	"cmp"
	"math"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/athrun/athrun/internal/cacheline"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/guard"
)

const (
	// helpWorth is the least work that is worth waking a thread for.
	helpWorth = 100 * time.Microsecond
	// A task of longTask is divided even while no worker is idle, as one may become so.
	longTask = 2 * time.Millisecond
	// A task of hugeTask indices may be long whatever its kernel's have been so far.
	hugeTask = 1 << 18
	// A part takes about partTime, as far as the bounds on their number allow.
	partTime               = 50 * time.Microsecond
	fewestParts, mostParts = 64, 4096
	// vectorRun is how many indices vectorised code likes to have together.
	vectorRun = 64
	// A task that is not divided is timed if it should take timedTask, and otherwise in one of timedEvents.
	timedTask   = 10 * time.Microsecond
	timedEvents = 64
	// maxCopiedBytes bounds the memory of all the helpers of a task.
	maxCopiedBytes = 256 << 20
)

// runOnWorkers runs a generated kernel in the caller. If it is long, idle workers take parts of it.
func (t *Task) runOnWorkers(c *slot.Cursor) error {
	k, n := t.kernel, t.Indices()
	if k.Divisible == nil || n <= k.leastPart() || !c.HasWorker() {
		k.CPU(t.block)
		return nil
	}
	pace := k.pace.Load()
	expected := time.Duration(min(float64(pace)*float64(n)/1000, float64(time.Hour)))
	mayBeLong := pace == 0 || expected >= longTask || (expected >= 2*helpWorth || n >= hugeTask) && c.Spare()
	switch {
	case mayBeLong && k.Divisible():
		return t.runDivided(c, expected)
	case expected >= timedTask || c.Slot().Epoch%timedEvents == 0:
		began := Clock()
		k.CPU(t.block)
		k.notePace(Clock()-began, n)
	default:
		k.CPU(t.block)
	}
	return nil
}

func (k *Kernel) leastPart() int64 {
	if k.Group > 0 || k.Scalar != "" {
		return 1
	}
	return vectorRun
}

// notePace takes the time of some indices. It writes only a clear change, as all workers read the pace.
func (k *Kernel) notePace(took time.Duration, indices int64) {
	pace, known := max(1, 1000*int64(took)/indices), k.pace.Load()
	switch {
	case pace > known+known/2:
		k.pace.Store(pace)
	case pace < known/2:
		k.pace.Store(known / 2)
	}
}

// division is a task whose indices threads take in parts, in increasing order. Each part that is begun
// is run to its end or its fault, so the first index to fail is among those that do.
type division struct {
	task       *Task
	size, part int64
	// next is the first index that nobody has taken.
	next atomic.Int64
	_    cacheline.Pad

	// helpers belongs to the task's own thread.
	helpers []*helper
	running sync.WaitGroup
}

// helper is what another thread needs to run parts. That has it while busy is set, and else the task's own thread.
type helper struct {
	busy   atomic.Bool
	block  unsafe.Pointer
	copies [][]uint64 // which the block points at
	record Record
	err    error
}

func (t *Task) runDivided(c *slot.Cursor, expected time.Duration) error {
	parts, least := int64(mostParts/4), t.kernel.leastPart()
	if expected > 0 {
		parts = min(max(int64(expected/partTime), fewestParts), mostParts)
	}
	d := &division{task: t, size: t.Indices()}
	d.part = (d.size/parts/least + 1) * least
	copied, mayCopy := t.mergedBytes()
	defer d.running.Wait() // also after a panic

	began, done := Clock(), int64(0)
	for left := expected; ; {
		if mayCopy && left >= 2*helpWorth && c.Spare() {
			d.recruit(c, d.helpersFor(left, copied))
		}
		ran := d.runPart(t.block, &t.record)
		if ran == 0 {
			break
		}
		done += ran
		left = time.Duration(float64(Clock()-began) * float64(d.size-d.next.Load()) / float64(done))
	}
	if done > 0 {
		t.kernel.notePace(Clock()-began, done)
	}
	return d.finish()
}

// helpersFor is how many helpers pay for so much work, if each needs so many bytes of copies.
func (d *division) helpersFor(left time.Duration, copied int64) int {
	const timePerCopiedByte = time.Nanosecond
	most := min(int64(left/helpWorth)-1, (d.size-d.next.Load()-1)/d.part)
	if copied > 0 { // they are merged one after another
		most = min(most, maxCopiedBytes/copied, int64(math.Sqrt(float64(left/timePerCopiedByte)/float64(copied)))-1)
	}
	return int(most)
}

// recruit sets idle workers to help, until so many do or there are none.
func (d *division) recruit(c *slot.Cursor, wanted int) {
	for i := range wanted {
		if i == len(d.helpers) {
			d.helpers = append(d.helpers, d.newHelper())
		}
		h := d.helpers[i]
		if h.busy.Load() {
			continue
		}
		h.busy.Store(true)
		d.running.Add(1)
		if !c.Recruit(func(needed func() bool) { d.help(h, needed) }) {
			h.busy.Store(false)
			d.running.Done()
			return
		}
	}
}

func (d *division) newHelper() *helper {
	t, h := d.task, cacheline.New[helper]()
	h.block = t.kernel.NewBlock()
	copy(unsafe.Slice((*byte)(h.block), t.kernel.BlockBytes), t.params())
	(*header)(h.block).fault = h.record.addr()
	return h
}

// help runs parts until there are none, or the worker is needed elsewhere.
func (d *division) help(h *helper, needed func() bool) {
	defer d.running.Done()
	defer h.busy.Store(false)
	err := guard.Call(func() error {
		if h.copies == nil {
			d.task.copyMerged(h)
		}
		for !needed() && d.runPart(h.block, &h.record) > 0 {
			continue
		}
		return nil
	})
	h.err = cmp.Or(h.err, err)
}

// runPart takes the next part, and returns its size or 0.
func (d *division) runPart(block unsafe.Pointer, r *Record) int64 {
	from := d.next.Add(d.part) - d.part
	if from >= d.size {
		return 0
	}
	r.From, r.To = from, min(from+d.part, d.size)
	d.task.kernel.CPU(block)
	if r.Word != 0 {
		d.next.Store(d.size)
	}
	return r.To - from
}

// finish waits for the helpers, and gives the task their results and the first fault.
func (d *division) finish() (err error) {
	d.running.Wait()
	t := d.task
	for _, h := range d.helpers {
		err = cmp.Or(err, h.err)
		if h.record.Word != 0 && (t.record.Word == 0 || h.record.flat() < t.record.flat()) {
			t.record = h.record
		}
		if h.copies != nil {
			t.drainCopies(h, t.spans())
		}
	}
	return err
}

// RunInParts is RunCPU for the compiler's proof. If the task can be divided, the caller plays several
// threads, which take parts of the given size in turn.
func (t *Task) RunInParts(part int64) error {
	return t.runCPU(nil, func(*Task, *slot.Cursor) error {
		_, mayCopy := t.mergedBytes()
		if t.kernel.Divisible == nil || !t.kernel.Divisible() || !mayCopy {
			return t.compute(nil)
		}
		d := &division{task: t, size: t.Indices(), part: part}
		for range 2 {
			h := d.newHelper()
			t.copyMerged(h)
			d.helpers = append(d.helpers, h)
		}
		for d.runPart(t.block, &t.record) > 0 {
			for _, h := range d.helpers {
				d.runPart(h.block, &h.record)
			}
		}
		return d.finish()
	})
}
