package inputsvc

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/cacheline"
	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/twin"
)

// A block holds consecutive events of one file. Each of its products is made once: ahead of the event loop if
// it is in demand, and otherwise when an event reads it. An error is kept until then, so what nothing reads
// cannot fail the job.
type block struct {
	reader  *reader
	stretch *stretch
	plan    *plan
	index   int   // within the stretch
	first   int64 // within the file
	len     int

	vectors []*columnar.Vector // by the plan's columns, as stored
	// supplies has an element for each of the plan's products, and then one for the IDs if the file has any.
	supplies []supply
	ids      []interfaces.EventID
	numbers  *columnar.Vector // for making the ids
	// input is the block as slots see it.
	input slot.Input
	_     cacheline.Pad

	// users counts the loop, until it has released the block, and the tasks that are at work on it.
	users atomic.Int32
}

var _ slot.Source = (*block)(nil)

// A supply is one product of a block.
type supply struct {
	demand *demand
	// used is set once an event has read it.
	used atomic.Bool

	mu   sync.Mutex // guards the rest until made is set
	made atomic.Bool
	err  error
	records
}

// reset empties the block, and keeps what memory suits the plan.
func (b *block) reset() {
	p := b.plan
	b.vectors = slices.Grow(b.vectors[:0], len(p.columns))[:len(p.columns)]
	b.supplies = slices.Grow(b.supplies[:0], len(p.needs))[:len(p.needs)]
	b.input = slot.Input{Source: b, Views: slices.Grow(b.input.Views[:0], len(p.productOf))[:len(p.productOf)]}
	clear(b.input.Views)
	for i := range b.supplies {
		s := &b.supplies[i]
		s.used.Store(false)
		s.made.Store(false)
		s.demand = &b.reader.numbers
		if i < len(p.products) {
			s.demand = &p.products[i].demand
			b.input.Views[p.products[i].Key].Given = true
		}
	}
}

func reuse(v *columnar.Vector, t columnar.Type) *columnar.Vector {
	if v == nil || v.Type != t {
		return columnar.NewVector(t)
	}
	v.Reset()
	return v
}

func (b *block) bytes() int64 { return int64(b.len) * b.plan.eventBytes }

// prepare makes the supplies that are wanted, with so many goroutines.
func (b *block) prepare(atOnce int, wanted func(supply int) bool) {
	var supplies, units []int
	for i := range b.supplies {
		if wanted(i) && !b.supplies[i].made.Load() {
			supplies = append(supplies, i)
			for _, column := range b.plan.needs[i] {
				units = append(units, b.stretch.unitOf(column))
			}
		}
	}
	if atOnce > 1 {
		slices.Sort(units)
		units = slices.Compact(units)
		_ = inParallel(len(units), atOnce, func(i int) error { return b.stretch.decode(units[i], b) }) // make gets the errors again
	}
	_ = inParallel(len(supplies), atOnce, func(i int) error { return b.make(supplies[i]) }) // use gets them again
}

func (b *block) make(i int) error {
	s := &b.supplies[i]
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.made.Load() {
		return s.err
	}
	s.err = guard.Call(func() error { return b.assemble(i) })
	if s.err != nil {
		s.err = unreadable(b.plan.file + ": " + s.err.Error())
	}
	s.made.Store(true)
	return s.err
}

// unreadable is an error that ends the job. It wraps no cause, as an io.EOF in that is no end of the input.
type unreadable string

func (u unreadable) Error() string { return string(u) }
func (unreadable) Unwrap() []error { return []error{slot.ErrUnreadable, interfaces.ErrFatal} }

func (b *block) assemble(i int) error {
	for _, column := range b.plan.needs[i] {
		if err := b.stretch.decode(b.stretch.unitOf(column), b); err != nil {
			return err
		}
	}
	if i == len(b.plan.products) {
		return b.number()
	}
	p := b.plan.products[i]
	for _, o := range p.origins {
		if _, flat := o.Type.Flat(); flat && o.path == nil {
			continue
		}
		if err := b.vectors[o.index].Check(b.len); err != nil {
			return fmt.Errorf("column %s is damaged: %w", o.Name, err)
		}
	}
	return b.supplies[i].fill(p, b.vectors, b.first)
}

// use has a supply ready for an event that reads it.
func (b *block) use(i int) error {
	s := &b.supplies[i]
	if !s.used.Load() {
		b.useFirst(i)
	}
	return s.err
}

func (b *block) useFirst(i int) {
	s, products := &b.supplies[i], b.plan.products
	isCopied := func(k int) bool { return k < len(products) && products[k].copied }
	if !s.made.Load() {
		// A stream that wants one of its columns is about to want the others.
		wanted := func(k int) bool { return k == i || isCopied(i) && isCopied(k) }
		for k := range b.supplies {
			if wanted(k) {
				b.reader.missed(b.supplies[k].demand)
			}
		}
		b.prepare(b.reader.columnsAtOnce(b.stretch, 1), wanted)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.used.Load() && s.err == nil && i < len(products) {
		s.open(&b.input.Views[products[i].Key])
	}
	s.used.Store(true)
}

// Put implements slot.Source.
func (b *block) Put(key, row int, cell any) bool {
	i := b.plan.productOf[key]
	if err := b.use(i); err != nil {
		guard.Fail("%w", err)
	}
	s := &b.supplies[i]
	if !s.has(row) {
		return false
	}
	for _, g := range s.gaps {
		if contains(g.events, row) {
			guard.Fail("%s: %w", b.plan.file, g.error(s.owner, b.first+int64(row)))
		}
	}
	s.put(row, cell)
	return true
}

func (b *block) Len() int { return b.len }

func (b *block) File() string { return b.plan.file }

// Rows implements slot.Source.
func (b *block) Rows() *slot.Input {
	if b.reader.sample != nil {
		return nil
	}
	return &b.input
}

func (b *block) Load(i int, evt *interfaces.Event) error {
	s := twin.Cursor(evt).Slot()
	s.Input, s.Row = &b.input, i
	if b.reader.sample != nil {
		return b.reader.sample.draw(evt)
	}
	return nil
}

func (b *block) Release() { b.reader.release(b) }
