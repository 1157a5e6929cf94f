package records

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/athrun/athrun/internal/data/columnar"
)

var treeColumn = Column{Name: "x", Type: columnar.ListOf(columnar.RecordOf(
	columnar.Field{Name: "pair", Type: columnar.ArrayOf(2, columnar.Type{Kind: columnar.Int16})},
	columnar.Field{Name: "name", Type: columnar.OptionalOf(columnar.Type{Kind: columnar.String})},
))}

// treeRow is [{[1 2] null} {[3 4] "mu"}].
const treeRow = "\x02" + "\x02\x02" + "\x00\x01\x00\x02\x00\x03\x00\x04" + "\x01\x00" + "\x00\x02mu"

func TestSegmentOfVersion2(t *testing.T) {
	v := columnar.NewVector(treeColumn.Type)
	columnar.Append(v.Elem().Children[0], []int16{1, 2, 3, 4})
	v.Elem().Children[1].AppendMissing(1)
	v.Elem().Children[1].Elem().AppendString([]byte("mu"))
	v.EndList()
	if row := AppendEntries(nil, v, 0, 1); string(row) != treeRow {
		t.Errorf("the row is %q", row)
	}
	fixture := Segment{Path: filepath.Join("testdata", "version2.segment"), Rows: 2, Bytes: 61, Checksum: 369791631}
	got := ""
	err := Table{Columns: []Column{treeColumn}, Segments: []Segment{fixture}}.Clusters(func(c *Cluster) error {
		pairs, names := c.Chunks[0].Elem().Children[0], c.Chunks[0].Elem().Children[1]
		got = fmt.Sprintf("%v %x %v %v %s", c.Chunks[0].Lengths, pairs.Elem().Data[8:], names.Nulls, names.Elem().Lengths, names.Elem().Data)
		return nil
	})
	if want := "[2 2] 0001000200030004 [0 2] [0 2 0 2] mumu"; err != nil || got != want {
		t.Errorf("the fixture has %s, %v", got, err)
	}
}

func FuzzRow(f *testing.F) {
	f.Add([]byte(treeRow))
	f.Fuzz(func(t *testing.T, row []byte) {
		c := newCluster([]Column{treeColumn})
		if c.addRow(row, true) == 0 {
			return
		}
		pairs, names := c.Chunks[0].Elem().Children[0], c.Chunks[0].Elem().Children[1]
		n := int(c.Chunks[0].Lengths[0])
		if len(pairs.Elem().Data) != 4*n || len(names.Elem().Lengths) != n || len(names.Nulls) > n {
			t.Errorf("the parts of %+v do not agree", c)
		}
	})
}
