package wiring

import (
	"reflect"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/event/slot"
)

// Product is a key that the job's handles use.
type Product struct {
	Key  string
	Type reflect.Type
	// Produced is false for a key that is only read, and so must come from the input.
	Produced bool
	// Condition marks one that holds for an interval, and not for an event.
	Condition bool
	// Varied marks the use of a handle that varies the key.
	Varied bool
}

// Collector is an algorithm that chooses its inputs once it can see what the job has.
type Collector interface {
	// Collect returns the handles that it adds. Products come in the order of the algorithms.
	Collect(products []Product) ([]Port, error)
	// Reserve adds its own cells, after those of the products.
	Reserve(layout *slot.Layout)
}

// InputError is how Collect reports that the job's input cannot be read, which is no fault of the Collector.
type InputError struct{ Err error }

func (e InputError) Error() string { return e.Err.Error() }
func (e InputError) Unwrap() error { return e.Err }

// SampleCollector is a Collector whose inputs differ from sample to sample.
type SampleCollector interface {
	// Copies reports whether it needs a key in the sample that has the given index.
	Copies(sample, key int) bool
}

// IsCollector reports whether a node's algorithm is a Collector.
func IsCollector(node interfaces.Node) bool {
	if len(node.Instances) == 0 {
		return false
	}
	_, ok := node.Instances[0].(Collector)
	return ok
}
