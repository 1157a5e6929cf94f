package launch

import (
	"errors"
	"fmt"
	"slices"

	"github.com/athrun/athrun/internal/event/slot"
)

const (
	// MaxRounds is the most rounds of a loop. Each keeps its tasks until the event ends.
	MaxRounds = 1 << 16
	// A loop submits so many rounds before it looks at their flags.
	fewestAhead, mostAhead = 4, 64
)

var errRecorded = errors.New("the array is written in the body of kernel.Repeat, whose tasks run only once it has returned; " +
	"give every task to the body's own runner, use Cap in the place of Len, and call Host after the loop")

// Loop repeats some tasks until they leave a flag at 0. One goroutine uses it.
//
// Each round has a zeroed flag of its own, and copies of the tasks that run only if the flag of the round
// before is set. So rounds can be submitted before it is known that they are needed.
type Loop struct {
	cursor *slot.Cursor
	// Flag is that of the first round.
	Flag View
	// flags are those of the rounds that are submitted together.
	flags View
	body  []*Task
	// work has, for each array that a task needs zeroed, one for each of those rounds.
	work map[View][]View
}

// Recorder is the runner that a loop's body gets.
type Recorder interface{ Loop() *Loop }

// NewLoop returns a loop without tasks.
func NewLoop(c *slot.Cursor) *Loop {
	flags := Make[int32](c, mostAhead, true)
	flags.markRecorded(true)
	return &Loop{cursor: c, Flag: flags.Slice(0, 1), flags: flags}
}

// Add appends a task to the body. Until Close, nothing else can use what it writes.
func (l *Loop) Add(t *Task) error {
	if t.arena != nil || slices.Contains(l.body, t) {
		return ErrResubmitted
	}
	l.body = append(l.body, t)
	t.markOutputs(true)
	return nil
}

// Close ends the body.
func (l *Loop) Close() {
	l.flags.markRecorded(false)
	for _, t := range l.body {
		t.markOutputs(false)
	}
}

func (t *Task) markOutputs(recorded bool) {
	for i, v := range t.args {
		if t.kernel.Slices[i].Access&(Write|Atomic) != 0 {
			v.markRecorded(recorded)
		}
	}
}

func (v View) markRecorded(recorded bool) {
	b := v.buffer
	if b == nil || b.arena == nil {
		return
	}
	b.arena.mu.Lock()
	defer b.arena.mu.Unlock()
	if b.generation == v.generation {
		b.recorded = recorded
	}
}

// Run gives execute the tasks of at most so many rounds, and waits for them. It returns how many rounds
// have run, and whether the last left its flag at 0.
func (l *Loop) Run(most int, execute func(*Task) error) (rounds int, done bool, err error) {
	if len(l.body) == 0 {
		return 0, false, errors.New("the body of a loop has given its runner no task")
	}
	first := l.body
	l.body = make([]*Task, len(first))
	for i, t := range first {
		l.body[i] = t.clone()
	}
	usual := &first[0].kernel.usualRounds
	ahead := max(fewestAhead, int(usual.Load()))
	for !done && rounds < most {
		var ran int
		ran, done, err = l.runAhead(first, min(ahead, mostAhead, most-rounds), execute)
		if err != nil {
			return rounds, false, err
		}
		rounds += ran
		first, ahead = nil, max(fewestAhead, rounds)
		if !done {
			l.renew()
		}
	}
	// It follows a rise at once and a fall slowly, as a round too many costs less than a wait.
	if next := int32(min(max(rounds, int(usual.Load())-1), mostAhead)); next != usual.Load() {
		usual.Store(next)
	}
	return rounds, done, nil
}

// runAhead submits up to so many rounds, and waits for them. The first has the given tasks, if there are any.
func (l *Loop) runAhead(first []*Task, rounds int, execute func(*Task) error) (ran int, done bool, err error) {
	submitted := make([]*Task, 0, rounds*len(l.body))
	for ; ran < rounds && !l.knownToEndBefore(ran); ran++ {
		for i := range l.body {
			var t *Task
			if ran == 0 && first != nil {
				t = first[i]
			} else {
				t = l.taskOfRound(l.body[i], ran)
			}
			if err := execute(t); err != nil {
				return 0, false, err
			}
			submitted = append(submitted, t)
		}
	}
	flags, err := Host[int32](l.cursor, l.flags.Slice(0, ran))
	if err != nil {
		return 0, false, err
	}
	for _, t := range submitted {
		if err := t.Wait(l.cursor); err != nil {
			return 0, false, err
		}
	}
	if last := slices.Index(flags, 0); last >= 0 {
		return last + 1, true, nil
	}
	return ran, false, nil
}

// knownToEndBefore reports whether the host already has the flag that ends the loop, as it does on the CPU.
func (l *Loop) knownToEndBefore(round int) bool {
	if round == 0 {
		return false
	}
	a := l.flags.buffer.arena
	a.mu.Lock()
	defer a.mu.Unlock()
	flag, ok := l.flags.Slice(round-1, round).known(a)
	return ok && flag == 0
}

// taskOfRound copies a task of the body for one of the rounds that are submitted together.
func (l *Loop) taskOfRound(model *Task, round int) *Task {
	t, flag := model.clone(), l.flags.Slice(round, round+1)
	for i, v := range t.args {
		switch {
		case v == l.Flag:
			t.args[i] = flag
		case v.buffer != nil && t.kernel.Slices[i].Access&(Scratch|Read) == Scratch|Read:
			t.args[i] = l.workOfRound(v, round)
		}
	}
	for i := range t.limits {
		if t.limits[i].count == l.Flag {
			t.limits[i].count = flag
		}
	}
	if round > 0 {
		t.limits = slices.Insert(t.limits, 0, limit{count: l.flags.Slice(round-1, round), of: ofRound})
	}
	return t
}

func (l *Loop) workOfRound(like View, round int) View {
	if l.work == nil {
		l.work = map[View][]View{}
	}
	for len(l.work[like]) <= round {
		b := ArenaOf(l.cursor).newBuffer(l.cursor, like.bytes())
		b.zeroed, b.elem = true, like.buffer.elem
		l.work[like] = append(l.work[like], b.whole(like.n, int64(like.elemBytes)))
	}
	return l.work[like][round]
}

// renew zeroes the flags and the work space, whose tasks have ended.
func (l *Loop) renew() {
	a := l.flags.buffer.arena
	a.mu.Lock()
	defer a.mu.Unlock()
	forget := func(b *Buffer) { b.extents = append(b.extents[:0], extent{to: b.size}) }
	forget(l.flags.buffer)
	for _, views := range l.work {
		for _, v := range views {
			forget(v.buffer)
		}
	}
}

// clone returns a new task that does the same.
func (t *Task) clone() *Task {
	other, _ := t.kernel.NewTask(0, 0)
	copy(other.params(), t.params())
	copy(other.args, t.args)
	other.limits = append(other.limits, t.limits...)
	if t.native != nil {
		other.native = &nativeCall{Native: t.native.Native}
	}
	return other
}

// CheckRounds refuses a bound that no loop can have.
func CheckRounds(most int) error {
	if most < 1 || most > MaxRounds {
		return fmt.Errorf("a loop cannot have at most %d rounds; want 1 to %d", most, MaxRounds)
	}
	return nil
}
