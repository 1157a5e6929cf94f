package stream

import (
	"cmp"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/records"
)

// origin is what a stream's column is made from.
type origin struct {
	// key is the input column or the list within a product.
	key      string
	produced bool
	// counter is that of an input column, as in interfaces.Column.
	counter string
}

// nameCounters gives each list column the counter that it has in a ROOT file.
//
// Lists share one only if their lengths agree by construction. The events play no part, because hadd
// joins baskets without checking that each file counts a list by the same branch.
//
// A counter of the input keeps its name, and is the kept column itself if ROOT can count with that.
// Any other is "n" and the name of what it counts, with underscores until that is free.
func nameCounters(columns []records.Column, origins []origin, input []candidate) {
	isInput := map[string]bool{}
	for _, c := range input {
		isInput[c.Key] = c.Type != nil
	}
	taken, names := map[string]bool{}, map[origin]string{}
	for i, c := range columns {
		taken[c.Name] = true
		if !origins[i].produced && canCount(c.Type.Required()) {
			names[origin{counter: c.Name}] = c.Name
		}
	}
	for i, c := range columns {
		if c.Type.Required().Kind != columnar.List {
			continue
		}
		group := origins[i]
		if group.counter != "" {
			group = origin{counter: group.counter}
		}
		if names[group] == "" {
			name := group.counter
			if name == "" || !isInput[name] {
				name = "n" + cmp.Or(group.counter, group.key)
			}
			for taken[name] {
				name += "_"
			}
			names[group], taken[name] = name, true
		}
		columns[i].Counter = names[group]
	}
}

func canCount(t columnar.Type) bool {
	return t.Kind == columnar.Int32 || t.Kind == columnar.Uint32
}
