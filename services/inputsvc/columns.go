package inputsvc

import (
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
	f, err := s.openAfresh(s.sources[0])
	if err != nil {
		return nil, fileError(s.sources[0].name, nil, err)
	}
	defer f.close()
	return f.Columns(), nil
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
