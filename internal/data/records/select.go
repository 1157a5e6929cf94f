package records

import (
	"errors"
	"slices"

	"github.com/klauspost/compress/s2"
)

// Select copies a segment that has some columns to an unnamed one in a folder, with only those that are kept.
func (s Segment) Select(columns, kept []Column, folder string) (Segment, error) {
	isKept := make([]bool, len(columns))
	for i, c := range columns {
		isKept[i] = slices.Contains(kept, c)
	}
	w, err := CreateUnnamed(folder)
	if err != nil {
		return Segment{}, err
	}
	scratch := newCluster(columns)
	var row []byte
	err = s.frames(func(block []byte, hasNulls bool) error {
		size, err := s2.DecodedLen(block)
		if err != nil || size > maxFrameBytes || !hasNulls { // version 1 never has more columns than a later one
			return s.damaged("a frame cannot be decoded")
		}
		rows, err := s2.Decode(nil, block)
		for len(rows) > 0 && err == nil {
			row = row[:0]
			scratch.reset()
			for i := range columns {
				rest, ok := scratch.Chunks[i].take(rows, 1, hasNulls)
				if !ok {
					return s.damaged("its rows do not have the stream's columns")
				}
				if isKept[i] {
					row = append(row, rows[:len(rows)-len(rest)]...)
				}
				rows = rest
			}
			err = w.Append(row)
		}
		return err
	})
	selected, closeErr := w.Close()
	if err = errors.Join(err, closeErr); err != nil {
		selected.Release()
	}
	return selected, err
}
