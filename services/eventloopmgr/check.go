package eventloopmgr

import (
	"errors"

	"github.com/athrun/athrun/interfaces"
)

// CheckInput serves "athrun check": it refuses what Start would, but asks for no events. Where there
// is no input and none need be, it returns the columns that one must have.
func (s *service) CheckInput(mayBeAbsent bool) ([]interfaces.Column, error) {
	columns, err := columnsOf(s.ApplicationMgr.Graph()), interfaces.ErrNoInput
	if s.EventSelector != nil {
		_, err = s.EventSelector.Open(interfaces.InputRequest{Columns: columns})
	}
	switch {
	case !errors.Is(err, interfaces.ErrNoInput):
		return nil, err
	case mayBeAbsent:
		return columns, nil
	}
	return nil, s.PrecedenceSvc.Unmet()
}
