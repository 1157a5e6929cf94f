package interfaces

import (
	"context"
	"errors"
	"reflect"
)

// ErrNoInput is what IEventSelector.Open returns when it was given nothing to read. The job then
// runs on EvtMax empty events.
var ErrNoInput = errors.New("the job has no input")

// IEventSelector is a source of events. ApplicationMgr.EvtSel names the job's.
type IEventSelector interface {
	IService
	// Open checks that the source can give what is asked, and returns the number of entries in the
	// whole input, or -1 if that is not known. It is called once, after Initialize.
	Open(request InputRequest) (entries int64, err error)
	// Next returns the next events of the requested range, or io.EOF. Calls do not overlap.
	Next(ctx context.Context) (IEventBlock, error)
}

// InputRequest is what a job needs from its input.
type InputRequest struct {
	// Columns are the keys that algorithms read and none produces.
	Columns []Column
	// Skip entries are passed over, and then at most Max are delivered; -1 means all.
	Skip, Max int64
}

// Column is one product that the input must supply. core.ColumnOut makes the handle to put it with.
type Column struct {
	Name string
	Type reflect.Type
	// Reader names an algorithm that reads the column, for error messages.
	Reader string
	// Optional means that no reader insists on it.
	Optional bool
	// Key is the column's index in Graph.Keys.
	Key int
	// Counter is for the list columns of an IInputCatalog. It names what gives a list its length in
	// every event: another column, or the list of structs of which it is a field. In a ROOT skim, lists
	// share a counter branch only if they have the same Counter. It is empty for a list on its own.
	Counter string
}

// IEventBlock is one or more consecutive events of one file.
type IEventBlock interface {
	Len() int
	// File names the block's file; empty for generated events.
	File() string
	// ID returns the numbers of the block's event i, if the input has any.
	ID(i int) (id EventID, ok bool)
	// Load puts the columns of the block's event i. It is called for several events at once.
	Load(i int, evt *Event) error
	// Release is called once no event of the block is in flight, or ever will be.
	Release()
}
