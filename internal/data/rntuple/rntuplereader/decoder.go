package rntuplereader

import (
	"errors"
	"fmt"
	"math"

	"github.com/athrun/athrun/internal/data/columnar"
)

// maxDecodeBytes bounds one column of the entries that are decoded together. Equal pages are stored once,
// and zeros not at all, so a file's size is no bound.
const maxDecodeBytes = 4 * columnar.MaxEntryBytes

// Decoders implements columnar.Table, with a decoder for each column.
func (t *Table) Decoders(columns []int, first int64) ([]columnar.Decoder, error) {
	shared := &plan{table: t, cursors: map[int]int{}, first: first}
	decoders := make([]columnar.Decoder, len(columns))
	for i, column := range columns {
		d := &decoder{name: t.Columns()[column].Name, vector: i, plan: shared, entry: first}
		for _, s := range t.paths[column] {
			d.cursors = append(d.cursors, cursor{step: s})
			for _, id := range s.columns {
				shared.cursors[id]++
			}
		}
		decoders[i] = d
	}
	return decoders, nil
}

// A decoder reads one column of the table.
type decoder struct {
	name    string
	vector  int      // which one it fills
	cursors []cursor // by the steps of its path

	plan    *plan
	entered int // the number of the plan's clusters that it has reached
	cluster plannedCluster
	entry   int64 // the next to decode
	// limit is the bytes that this call of Decode may add, and room is what is left of that.
	limit, room int64
}

func (d *decoder) Close() {
	for i := range d.cursors {
		d.cursors[i].leave()
	}
	d.plan, d.cluster = nil, plannedCluster{}
}

func (d *decoder) Decode(n int, vectors []*columnar.Vector) error {
	if err := d.decode(int64(n), vectors[d.vector]); err != nil {
		return fmt.Errorf("field %s: cannot read from entry %d: %w", d.name, d.entry, err)
	}
	return nil
}

func (d *decoder) decode(n int64, v *columnar.Vector) error {
	d.limit = min(n, maxDecodeBytes/columnar.MaxEntryBytes) * columnar.MaxEntryBytes
	d.room = d.limit
	if err := d.reserve(0, n); err != nil {
		return err
	}
	for n > 0 {
		start := d.entry - d.cluster.firstEntry
		if start >= d.cluster.entries {
			if err := d.nextCluster(); err != nil {
				return err
			}
			continue
		}
		count := min(n, d.cluster.entries-start)
		if err := d.read(0, v, start, count); err != nil {
			return err
		}
		d.entry, n = d.entry+count, n-count
	}
	return nil
}

func (d *decoder) nextCluster() error {
	if err := d.plan.prepare(); err != nil {
		return err
	}
	if d.entered == len(d.plan.clusters) {
		d.plan, d.entered = d.plan.next, 0
		return nil
	}
	d.cluster = d.plan.clusters[d.entered]
	d.entered++
	for i := range d.cursors {
		if err := d.cursors[i].enter(d.cluster, d.plan.table.schema.Columns); err != nil {
			return err
		}
	}
	return nil
}

// reserve takes room for n elements of a step.
func (d *decoder) reserve(step int, n int64) error {
	size := d.cursors[step].bytes
	if n > d.room/size {
		return fmt.Errorf("its values there are over the limit of %d MiB", d.limit>>20)
	}
	d.room -= n * size
	return nil
}

// read adds to v the n elements of a step from start on, which counts within the cluster.
func (d *decoder) read(step int, v *columnar.Vector, start, n int64) error {
	if n == 0 {
		return nil
	}
	switch c := &d.cursors[step]; c.move {
	case intoList:
		return d.readLists(step, v, start, n)
	case intoArray:
		if start > math.MaxInt64/c.length-n {
			return errTooFew
		}
		return d.read(step+1, v.Elem(), start*c.length, n*c.length)
	case intoOptional:
		return d.readOptionals(step, v, start, n)
	case intoAlternative:
		return d.readAlternatives(step, v, start, n)
	case toLengths:
		return d.readLengths(step, v, start, n)
	default:
		return c.appendNumbers(v, start, n)
	}
}

func (d *decoder) readLists(step int, v *columnar.Vector, start, n int64) error {
	offsets, begin, count, err := d.cursors[step].appendEnds(v.Offsets, start, n)
	v.Offsets = offsets
	if err != nil {
		return err
	}
	if err := d.reserve(step+1, count); err != nil {
		return err
	}
	if v.Type.Kind == columnar.List { // a string has its bytes itself
		v = v.Elem()
	}
	return d.read(step+1, v, begin, count)
}

func (d *decoder) readLengths(step int, v *columnar.Vector, start, n int64) (err error) {
	c := &d.cursors[step]
	c.ends, _, _, err = c.appendEnds(append(c.ends[:0], 0), start, n)
	if err != nil {
		return err
	}
	if c.kind == columnar.Uint64 {
		return differences(columnar.Extend[uint64](v, int(n)), c.ends)
	}
	return differences(columnar.Extend[uint32](v, int(n)), c.ends)
}

func differences[T uint32 | uint64](lengths []T, ends []int) error {
	for i := range lengths {
		length := ends[i+1] - ends[i]
		lengths[i] = T(length)
		if int(lengths[i]) != length {
			return fmt.Errorf("the length %d is too large for its type", length)
		}
	}
	return nil
}

// within gives the vector for the values of an optional step. Optionals in optionals share one.
func (d *decoder) within(step int, v *columnar.Vector) *columnar.Vector {
	if next := d.cursors[step+1].move; next == intoOptional || next == intoAlternative {
		return v
	}
	return v.Elem()
}

func (d *decoder) readOptionals(step int, v *columnar.Vector, start, n int64) error {
	c := &d.cursors[step]
	ends, begin, _, err := c.appendEnds(append(c.ends[:0], 0), start, n)
	c.ends = ends
	for i := 0; err == nil && i < int(n); {
		length, alike := ends[i+1]-ends[i], 1
		for i+alike < int(n) && ends[i+alike+1]-ends[i+alike] == length {
			alike++
		}
		switch length {
		case 0:
			v.AppendMissing(alike)
		case 1:
			err = d.read(step+1, d.within(step, v), begin+int64(ends[i]), int64(alike))
		default:
			err = errors.New("an optional has several values")
		}
		i += alike
	}
	return err
}

// readAlternatives gives a null wherever the variant holds another alternative, or none.
func (d *decoder) readAlternatives(step int, v *columnar.Vector, start, n int64) error {
	c := &d.cursors[step]
	return c.runs(start, n, func(r run) error {
		if r.page == nil {
			v.AppendMissing(r.n)
			return nil
		}
		for i := r.from; i < r.from+r.n; i++ {
			index, tag := decodeSwitch(r.data, i)
			if tag != c.tag {
				v.AppendMissing(1)
				continue
			}
			if index < 0 {
				return errOffsets
			}
			if err := d.read(step+1, d.within(step, v), index, 1); err != nil {
				return err
			}
		}
		return nil
	})
}
