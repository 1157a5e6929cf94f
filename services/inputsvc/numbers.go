package inputsvc

import (
	"fmt"
	"math"
	"slices"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/event/slot"
)

// Numbers implements slot.Source.
func (b *block) Numbers(row int) (id slot.ID, numbered bool, err error) {
	if len(b.supplies) == len(b.plan.products) {
		return id, false, nil
	}
	if err := b.use(len(b.plan.products)); err != nil {
		return id, false, err
	}
	return slot.ID(b.ids[row]), true, nil
}

// ID cannot fail, so if the numbers cannot be read, the selector's next call does.
func (b *block) ID(i int) (interfaces.EventID, bool) {
	id, numbered, err := b.Numbers(i)
	if err != nil {
		b.reader.update(func() { b.reader.untold = err })
	}
	return interfaces.EventID(id), numbered
}

// number makes the events' IDs. What the file lacks is as for events with no numbers at all.
func (b *block) number() error {
	for _, column := range []int{b.plan.run, b.plan.lumi, b.plan.event} {
		if column >= 0 && len(b.vectors[column].Nulls) > 0 {
			return fmt.Errorf("entry %d has no value in column %s, which numbers the events; set EventSelector.RunColumns, LumiColumns or EventColumns to another column, or to []",
				b.first+int64(b.vectors[column].Nulls[0]), b.plan.columns[column].Name)
		}
	}
	b.ids = slices.Grow(b.ids[:0], b.len)[:b.len]
	ids := b.ids
	for i := range ids {
		ids[i] = interfaces.EventID{Run: 1, Lumi: 1, Event: uint64(b.stretch.input.start + b.first + int64(i))}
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
