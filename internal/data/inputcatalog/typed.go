package inputcatalog

import (
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/data/columnar"
)

// Typed is an interfaces.IInputCatalog that knows more of its columns than their Go types tell. It supplies
// any of them as a columnar.Entry, so that a stream can copy nulls, records and dates as they are.
type Typed interface {
	// StoredColumns lists the same columns as InputColumns, or none if the events do not come from files.
	StoredColumns() ([]columnar.Column, error)
}

// Sampled is an interfaces.IInputCatalog whose files belong to samples.
type Sampled interface {
	// SampleColumns gives the StoredColumns of each sample, in the order of their names.
	SampleColumns() ([][]columnar.Column, error)
	// Entries counts those in the samples' ranges, once the input is open. The files may have more.
	Entries() int64
}

// Carrier is an interfaces.IInputCatalog whose files may have trees beside their events.
type Carrier interface {
	// Carry reads the trees of these names, once the events are done, from the files that a sample's events
	// came from. A job without samples has only sample 0.
	Carry(sample int, names []string) (Carried, error)
}

// Carried has the trees of some files, in the order of those.
type Carried struct {
	Trees []Tree
	// The files have so many Events, of which so many were Read.
	Events, Read int64
}

// Tree is all of one tree of one file.
type Tree struct {
	File, Name string
	Entries    int64
	*columnar.Index
	// Vectors has the columns that can be read, by name.
	Vectors map[string]*columnar.Vector
}

// GoColumns gives the InputColumns that go with some StoredColumns.
func GoColumns(stored []columnar.Column) (columns []interfaces.Column) {
	for _, c := range stored {
		column := interfaces.Column{Name: c.Name, Counter: c.Counter}
		if c.Type.Kind != columnar.Invalid && !c.Type.Innermost().IsDecimal() {
			column.Type = c.Type.WithoutOptionals().GoType()
		}
		columns = append(columns, column)
	}
	return columns
}
