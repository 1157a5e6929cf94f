package core

import (
	"fmt"
	"reflect"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/wiring"
)

// ReadTree returns every entry of a tree that the input files have beside their events, such as NanoAOD's Runs.
// Row is a struct with a field for each column that is wanted, named and widened as for an [In].
//
// It reads the named files in that order, or with no names all the job's files, whatever range of events is
// processed. The names are those of [interfaces.IInputCatalog] and of the incident [interfaces.BeginFile].
// It may be called from Initialize on, and refuses trees of more than 1 GiB together.
func ReadTree[Row any](selector interfaces.IEventSelector, tree string, files ...string) ([]Row, error) {
	reader, ok := selector.(wiring.TreeReader)
	if !ok {
		return nil, fmt.Errorf("cannot read the tree %s, as the job's events do not come from EventSelector or SampleSvc", tree)
	}
	var rows []Row
	err := reader.ReadTree(tree, files, reflect.ValueOf(&rows).Elem())
	return rows, err
}
