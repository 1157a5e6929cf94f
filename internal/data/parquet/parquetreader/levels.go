package parquetreader

import (
	"bytes"
	"errors"
	"slices"

	"github.com/athrun/athrun/internal/data/columnar"
)

var errLevels = errors.New("its levels do not form lists")

// takeLevels takes from the current page what belongs to entries before end. If v is nil it is skipped.
func (c *cursor) takeLevels(end int64, v *columnar.Vector) error {
	rows := int(min(int64(c.levels), end-c.entry))
	switch {
	case v == nil:
		levels, started := c.span(rows)
		c.entry += int64(started)
		c.passValues(c.countValues(levels))
		c.passLevels(levels)
		return nil
	case c.repeats == 0 && c.countValues(rows) == rows:
		c.entry += int64(rows)
		c.passLevels(rows)
		return c.takeValues(rows, v.Required())
	case c.repeats == 1:
		if values, ok := c.takeLists(rows, v.Required()); ok {
			return c.takeValues(values, v.Required().Elem().Required())
		}
	}
	return c.takeAny(rows, v)
}

func (c *cursor) countValues(levels int) int {
	if c.present == 0 {
		return levels
	}
	return bytes.Count(c.definition[:levels], []byte{c.present})
}

// span gives the levels of the rest of a list that has begun and of at most rows more, and how many those are.
func (c *cursor) span(rows int) (levels, started int) {
	if c.repeats == 0 {
		return rows, rows
	}
	for ; levels < c.levels && (started < rows || c.repetition[levels] != 0); levels++ {
		started += oneIf(c.repetition[levels] == 0)
	}
	return levels, started
}

// takeLists appends the offsets of the rest of a list that has begun and of at most rows more, and gives
// the number of their values. If there is a null among them it takes nothing. The lengths of lists
// cannot be predicted, so the loop counts rather than branches.
func (c *cursor) takeLists(rows int, v *columnar.Vector) (count int, ok bool) {
	last := len(v.Offsets) - 1
	had := v.Offsets[last]
	v.Offsets = slices.Grow(v.Offsets, rows)
	ends := v.Offsets[last : last+rows+1]
	repetition, definition := c.repetition[:c.levels], c.definition[:c.levels]
	present, empty := c.present, c.inList[0]-1
	levels, started, values := 0, 0, had
	for ; levels < len(repetition); levels++ {
		starts, isValue := oneIf(repetition[levels] == 0), oneIf(definition[levels] == present)
		if started+starts > rows {
			break
		}
		started += starts
		if isValue|starts&oneIf(definition[levels] == empty) == 0 {
			ends[0] = had
			return 0, false
		}
		values += isValue
		ends[started] = values
	}
	v.Offsets = v.Offsets[:last+started+1]
	c.entry, c.open = c.entry+int64(started), 1
	c.passLevels(levels)
	return values - had, true
}

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

// takeAny appends the rest of a list that has begun and at most rows more, with any nulls and nesting.
func (c *cursor) takeAny(rows int, v *columnar.Vector) error {
	// elements has the vector of the entries, and then that of the elements of each list.
	elements := []*columnar.Vector{v}
	for range c.repeats {
		v = v.Required().Elem()
		elements = append(elements, v)
	}
	levels, started := c.span(rows)
	waiting := 0 // values, which are appended in runs
	for i, defined := range c.definition[:levels] {
		depth := 0
		if c.repeats > 0 {
			depth = int(c.repetition[i])
		}
		if depth > c.open || defined > c.present || depth > 0 && defined < c.inList[depth-1] {
			return errLevels
		}
		for ; ; depth++ {
			if depth > 0 {
				outer := elements[depth-1].Required().Offsets
				outer[len(outer)-1]++
			}
			if _, notNull := c.levelsAt(depth); defined < notNull {
				if err := c.takeValues(waiting, v.Required()); err != nil {
					return err
				}
				waiting = 0
				elements[depth].AppendMissing(1)
				break
			}
			if depth == c.repeats {
				waiting++
				break
			}
			elements[depth].Required().AppendMissing(1) // an empty list, so far
			if defined < c.inList[depth] {
				break
			}
		}
		c.open = depth
	}
	c.entry += int64(started)
	c.passLevels(levels)
	return c.takeValues(waiting, v.Required())
}
