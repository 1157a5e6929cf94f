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
