package inputsvc

import (
	"slices"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/inputcatalog"
	jobplan "github.com/athrun/athrun/internal/job/plan"
)

var (
	_ inputcatalog.Typed    = (*selector)(nil)
	_ jobplan.NullableInput = (*selector)(nil)
	_ jobplan.NullableInput = (*sampleService)(nil)
)

// MayHaveNulls implements plan.NullableInput. A Fallback does not expect to be asked for a column twice.
func (s *selector) MayHaveNulls() bool { return len(s.sources) > 0 }

// MayHaveNulls implements plan.NullableInput.
func (*sampleService) MayHaveNulls() bool { return true }

// InputColumns implements interfaces.IInputCatalog.
func (s *selector) InputColumns() ([]interfaces.Column, error) {
	if catalog, ok := s.Fallback.(interfaces.IInputCatalog); ok && len(s.sources) == 0 {
		return catalog.InputColumns()
	}
	stored, err := s.StoredColumns()
	return inputcatalog.GoColumns(stored), err
}

// StoredColumns implements inputcatalog.Typed.
func (s *selector) StoredColumns() ([]columnar.Column, error) {
	switch {
	case len(s.sources) == 0:
		return nil, nil
	case s.catalog != nil:
		return s.cataloguedColumns(), nil
	}
	if err := s.survey(nil); err != nil {
		return nil, err
	}
	var err error
	if s.columns == nil {
		s.columns, err = s.uniteColumns()
	}
	return s.columns, err
}

// uniteColumns gives the columns of all files with events, or if there are none of the first file.
func (s *selector) uniteColumns() ([]columnar.Column, error) {
	specimens := s.specimens
	if len(specimens) == 0 {
		specimens = []int{0}
	}
	var union columnar.Union
	for files := range slices.Chunk(specimens, remoteWidth) {
		listings := make([]columnar.Listing, len(files))
		err := s.revisit(files, func(i int, f *openFile) error {
			listings[slices.Index(files, i)] = f.Table // which needs no open file to list its columns
			return nil
		})
		if err != nil {
			return nil, err
		}
		for k, i := range files {
			union.Add(s.files[i].Name, listings[k])
		}
	}
	columns := union.Columns()
	for i, c := range columns {
		if c.Partial && s.treesDiffer != "" {
			columns[i].Type, columns[i].Conflict = columnar.Type{}, s.treesDiffer
		}
	}
	return columns, nil
}

// storedColumns is StoredColumns, to be searched by name.
func (s *selector) storedColumns() (*columnar.Index, error) {
	columns, err := s.StoredColumns()
	index := new(columnar.Index)
	for _, c := range columns {
		index.Add(c)
	}
	return index, err
}
