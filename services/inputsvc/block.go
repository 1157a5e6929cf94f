package inputsvc

import (
	"fmt"
	"math"
	"slices"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/twin"
)

// A block holds consecutive events of one file. The reader fills it; from then until Release it
// is only read.
type block struct {
	plan  *plan
	start int64 // entries in the files before
	first int64 // within the file
	len   int

	vectors  []*columnar.Vector // by the plan's columns, as stored
	records  []records          // by the plan's products
	numbered bool
	ids      []interfaces.EventID
	numbers  *columnar.Vector // for making the ids

	reader *reader
}

// reset empties the block, and keeps what memory suits the plan.
func (b *block) reset(p *plan, start, first int64, n int) {
	b.plan, b.start, b.first, b.len = p, start, first, n
	b.numbered = p.run >= 0 || p.lumi >= 0 || p.event >= 0
	b.vectors = slices.Grow(b.vectors[:0], len(p.columns))[:len(p.columns)]
	for i, c := range p.columns {
		b.vectors[i] = reuse(b.vectors[i], c.Type)
	}
	b.records = slices.Grow(b.records[:0], len(p.products))[:len(p.products)]
}

func reuse(v *columnar.Vector, t columnar.Type) *columnar.Vector {
	if v == nil || v.Type != t {
		return columnar.NewVector(t)
	}
	v.Reset()
	return v
}

// parts is the number of calls of assemble, which may run at once, that finish a decoded block.
func (b *block) parts() int { return len(b.records) + 1 }

func (b *block) assemble(part int) error {
	if part == len(b.records) {
		return b.number()
	}
	p := b.plan.products[part]
	for _, o := range p.origins {
		if _, flat := o.Type.Flat(); flat && o.path == nil {
			continue
		}
		if err := b.vectors[o.index].Check(b.len); err != nil {
			return fmt.Errorf("column %s is damaged: %w", o.Name, err)
		}
	}
	return b.records[part].fill(p, b.vectors, b.first)
}

// number makes the events' IDs. What the file lacks is as for events with no numbers at all.
func (b *block) number() error {
	if !b.numbered {
		return nil
	}
	for _, column := range []int{b.plan.run, b.plan.lumi, b.plan.event} {
		if column >= 0 && len(b.vectors[column].Nulls) > 0 {
			return fmt.Errorf("entry %d has no value in column %s, which numbers the events; set EventSelector.RunColumns, LumiColumns or EventColumns to another column, or to []",
				b.first+int64(b.vectors[column].Nulls[0]), b.plan.columns[column].Name)
		}
	}
	b.ids = slices.Grow(b.ids[:0], b.len)[:b.len]
	ids := b.ids
	for i := range ids {
		ids[i] = interfaces.EventID{Run: 1, Lumi: 1, Event: uint64(b.start + b.first + int64(i))}
	}
	var all uint64
	for i, run := range b.integers(b.plan.run) {
		ids[i].Run, all = uint32(run), all|run
	}
	if all > math.MaxUint32 {
		return b.badNumber(b.plan.run, "RunColumns")
	}
	for i, lumi := range b.integers(b.plan.lumi) {
		ids[i].Lumi, all = uint32(lumi), all|lumi
	}
	if all > math.MaxUint32 {
		return b.badNumber(b.plan.lumi, "LumiColumns")
	}
	// Event numbers kept in an int32 wrap round, and are negative from 2³¹ on.
	mask := uint64(math.MaxUint64)
	if b.plan.event >= 0 && b.plan.columns[b.plan.event].Type.Required().Kind == columnar.Int32 {
		mask = math.MaxUint32
	}
	for i, event := range b.integers(b.plan.event) {
		ids[i].Event = event & mask
	}
	return nil
}

// integers gives a column's values until it is next called, and none for column -1.
func (b *block) integers(column int) []uint64 {
	if column < 0 {
		return nil
	}
	b.numbers = reuse(b.numbers, columnar.Type{Kind: columnar.Uint64})
	b.numbers.Convert(b.vectors[column].Required())
	return columnar.Values[uint64](b.numbers)
}

func (b *block) badNumber(column int, property string) error {
	values := b.integers(column)
	i := slices.IndexFunc(values, func(x uint64) bool { return x > math.MaxUint32 })
	return fmt.Errorf("entry %d has %d in column %s, which is outside 0 to %d; set EventSelector.%s to another column, or to []",
		b.first+int64(i), int64(values[i]), b.plan.columns[column].Name, uint32(math.MaxUint32), property)
}

func (b *block) Len() int { return b.len }

func (b *block) File() string { return b.plan.file }

func (b *block) ID(i int) (interfaces.EventID, bool) {
	if !b.numbered {
		return interfaces.EventID{}, false
	}
	return b.ids[i], true
}

func (b *block) Load(i int, evt *interfaces.Event) error {
	s := twin.Cursor(evt).Slot()
	for k := range b.records {
		r := &b.records[k]
		if r.has(i) {
			r.put(i, s.Supply(r.key))
		}
	}
	return nil
}

func (b *block) Release() { b.reader.release(b) }
