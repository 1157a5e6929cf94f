package stream

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/formats"
	"github.com/athrun/athrun/internal/data/inputcatalog"
	"github.com/athrun/athrun/internal/data/records"
)

// carry copies the trees in Carry from the input files to unnamed segments, which the caller releases.
// That is done once, as the file is made, so shards and checkpoints hold nothing of them.
func (s *Stream) carry() (trees []formats.Tree, err error) {
	carrier, ok := s.EventSelector.(inputcatalog.Carrier)
	if !ok {
		return nil, nil
	}
	names := slices.Compact(slices.Sorted(slices.Values(s.Carry)))
	names = slices.DeleteFunc(names, func(name string) bool { return name == s.Tree })
	sample := 0
	if s.sample != nil {
		sample = s.sample.Index
	}
	carried, err := carrier.Carry(sample, names)
	var found []string
	for i := 0; i < len(names) && err == nil; i++ {
		parts := slices.DeleteFunc(slices.Clone(carried.Trees), func(t inputcatalog.Tree) bool { return t.Name != names[i] })
		var rows records.Table
		rows, err = s.join(parts)
		if rows.Segments != nil {
			trees, found = append(trees, formats.Tree{Name: names[i], Rows: rows}), append(found, names[i])
		}
	}
	if err != nil {
		return trees, fmt.Errorf("%w; to do without, add --resume --set '%s.Carry=[]'", err, s.Algorithm.Name())
	}
	if found != nil && carried.Read < carried.Events {
		s.Log(nil).Warn().Msgf("%s has the whole of %s, which describe all %d events of their files, but only %d of those were read; a sum of weights there is too large for this skim",
			s.File, strings.Join(found, " and "), carried.Events, carried.Read)
	}
	return trees, nil
}

// join makes one table of a tree's parts. It has no segment if there is no column to write.
func (s *Stream) join(parts []inputcatalog.Tree) (rows records.Table, err error) {
	var union columnar.Union
	for _, part := range parts {
		union.Add(part.File, part)
	}
	var input []candidate
	var origins []origin
	var leftOut []string
	for _, c := range union.Columns() {
		if c.Conflict != "" {
			return rows, fmt.Errorf("cannot copy %s of the tree %s: %s", c.Name, parts[0].Name, c.Conflict)
		}
		column := records.Column{Name: c.Name, Type: s.typeOfCopy(c.Type, c.Partial)}
		if c.Type.Kind == columnar.Invalid || s.writer.CheckColumn(column) != nil {
			leftOut = append(leftOut, c.Name)
			continue
		}
		rows.Columns, input = append(rows.Columns, column), append(input, storedCandidate(c))
		origins = append(origins, origin{key: c.Name, counter: c.Counter})
	}
	if len(leftOut) > 0 {
		s.Log(nil).Warn().Msgf("Leaving out %d column(s) of the tree %s that cannot be copied (%s)", len(leftOut), parts[0].Name, firstFew(leftOut))
	}
	if len(rows.Columns) == 0 {
		return rows, nil
	}
	nameCounters(rows.Columns, origins, input)
	writer, err := records.CreateUnnamed(s.spool.folder)
	if err != nil {
		return rows, err
	}
	for i := 0; i < len(parts) && err == nil; i++ {
		err = appendTree(writer, rows.Columns, parts[i])
	}
	segment, closeErr := writer.Close()
	rows.Segments = []records.Segment{segment}
	return rows, errors.Join(err, closeErr)
}

func appendTree(to *records.Writer, columns []records.Column, tree inputcatalog.Tree) error {
	// Each entry is converted on its own, as a file that lacks a column may have any number of them.
	scratch := make([]*columnar.Vector, len(columns))
	for i, c := range columns {
		scratch[i] = columnar.NewVector(c.Type)
	}
	var row []byte
	for entry := range int(tree.Entries) {
		row = row[:0]
		for i, v := range scratch {
			v.Reset()
			if from := tree.Vectors[columns[i].Name]; from == nil {
				v.AppendMissing(1)
			} else if !v.AppendConverted(from, entry, entry+1) {
				return fmt.Errorf("%s: entry %d of %s in the tree %s does not fit %v", tree.File, entry, columns[i].Name, tree.Name, v.Type)
			}
			row = records.AppendEntries(row, v, 0, 1)
		}
		if len(row) > records.MaxRowBytes {
			return fmt.Errorf("%s: entry %d of the tree %s is over the limit of %d MiB", tree.File, entry, tree.Name, records.MaxRowBytes>>20)
		}
		if err := to.Append(row); err != nil {
			return err
		}
	}
	return nil
}
