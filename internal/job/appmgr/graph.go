package appmgr

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/wiring"
)

// binding is one handle, and the algorithm on whose behalf it is used.
type binding struct {
	wiring.Port
	node int
	path string // Component.Field
}

func (b binding) writes() bool { return b.Role == wiring.Writes || b.Role == wiring.WritesCondition }

// handles visits the handles and accumulators of one instance.
func (in *instance) handles(visit func(handle any, path string)) {
	eachHandle(in.value(), "", reflect.StructField{}, func(handle any, path string, _ reflect.StructField) { visit(handle, in.name+path) })
	for i, handle := range wiring.BaseOf(in.component).Added {
		visit(handle, fmt.Sprintf("%s[%d]", in.name, i))
	}
}

// ports lists the handles of an instance and of all the tools that it uses.
func (in *instance) ports(node int, visited map[*instance]bool) (list []binding) {
	visited[in] = true
	in.handles(func(handle any, path string) {
		if port := wiring.PortOf(handle); port.Link != nil {
			list = append(list, binding{port, node, path})
		}
	})
	for _, d := range in.uses {
		if d.target.typ.Kind == wiring.Tool && !visited[d.target] {
			list = append(list, d.target.ports(node, visited)...)
		}
	}
	return list
}

// connect builds the graph and the slots' layout, and resolves every handle to an index.
func (j *Job) connect() error {
	graph := &j.mgr.graph
	index := make(map[*instance]int, len(j.algorithms))
	var bindings []binding
	for i, in := range j.algorithms {
		index[in] = i
		a := algorithmOf(in)
		node := interfaces.Node{Name: in.name, Type: in.typ.Name, Exclusive: a.Cardinality > 0, Blocking: a.Blocking, Resources: a.NeededResources}
		if s, ok := in.component.(*sequencer); ok {
			node.Sequence = &interfaces.Sequence{ModeOR: s.ModeOR, Sequential: s.Sequential, ShortCircuit: s.ShortCircuit, IgnoreFilterPassed: s.IgnoreFilterPassed, Invert: s.Invert}
		} else {
			for _, clone := range in.clones {
				node.Instances = append(node.Instances, clone.component.(interfaces.IAlgorithm))
				bindings = append(bindings, clone.ports(i, map[*instance]bool{})...)
			}
		}
		graph.Nodes = append(graph.Nodes, node)
	}
	bindings = slices.DeleteFunc(bindings, func(b binding) bool {
		if b.Key == "" && b.Role != wiring.MayRead {
			j.errs = append(j.errs, fmt.Errorf("%s has an empty key", b.path))
		}
		return b.Key == ""
	})
	bindings = j.collect(bindings)
	j.connectProducts(bindings)
	j.reserveCells()
	j.connectConditions(bindings)
	j.connectAccumulators()
	j.refuseStrayHandles()
	j.checkProducts(bindings)
	scheduled := func(list []*instance) (nodes []int) {
		for _, in := range list {
			if !graph.Nodes[index[in]].OnDemand {
				nodes = append(nodes, index[in])
			}
		}
		return nodes
	}
	graph.Top = scheduled(j.top)
	for i, in := range j.algorithms {
		if s := graph.Nodes[i].Sequence; s != nil {
			s.Members = scheduled(in.members)
		}
	}
	j.mgr.layout.Seed, j.mgr.layout.ByEntry = j.mgr.RandomSeed, j.mgr.RandomByEntry
	return j.err()
}

func (j *Job) connectProducts(bindings []binding) {
	graph, layout := &j.mgr.graph, &j.mgr.layout
	type column struct {
		name string
		typ  reflect.Type
	}
	produced, columns := map[string]int{}, map[column]int{}
	writer := map[int]string{}
	addKey := func(b binding) int {
		graph.Keys = append(graph.Keys, interfaces.Key{Name: b.Key, Type: b.Type})
		return layout.Add(b.NewCell)
	}
	// Bindings come node by node, so a repeat can only be of the last one.
	appendOnce := func(nodes []int, node int) ([]int, bool) {
		if len(nodes) > 0 && nodes[len(nodes)-1] == node {
			return nodes, false
		}
		return append(nodes, node), true
	}
	for _, b := range bindings {
		if !b.writes() {
			continue
		}
		k, ok := produced[b.Key]
		if !ok {
			k = addKey(b)
			produced[b.Key], writer[k] = k, b.path
		}
		key, node := &graph.Keys[k], &graph.Nodes[b.node]
		if key.Type != b.Type {
			j.errs = append(j.errs, fmt.Errorf("%s writes %q as %v, but %s as %v", b.path, b.Key, b.Type, writer[k], key.Type))
		}
		if key.Producers, ok = appendOnce(key.Producers, b.node); ok {
			node.Outputs = append(node.Outputs, k)
		}
		b.Cell = k + 1
	}
	for _, b := range bindings {
		if b.writes() {
			continue
		}
		k, ok := produced[b.Key]
		if !ok {
			// The input gives slices, which a reader of a kernel.Array converts.
			supplied := b
			if slice := launch.SliceBehind(b.Type); slice != nil {
				supplied.Type, supplied.NewCell = slice, func() any { return reflect.New(slice).Interface() }
			}
			if k, ok = columns[column{b.Key, supplied.Type}]; !ok {
				k = addKey(supplied)
				columns[column{b.Key, supplied.Type}] = k
			}
		}
		key, node := &graph.Keys[k], &graph.Nodes[b.node]
		if key.Type != b.Type && !b.Accept(key.Type) {
			j.errs = append(j.errs, fmt.Errorf("%s reads %q as %v, but %s writes it as %v", b.path, b.Key, b.Type, writer[k], key.Type))
		}
		if key.Consumers, ok = appendOnce(key.Consumers, b.node); ok {
			node.Inputs = append(node.Inputs, interfaces.Input{Key: k, Optional: b.Role == wiring.MayRead})
		} else if b.Role == wiring.Reads {
			node.Inputs[slices.IndexFunc(node.Inputs, func(in interfaces.Input) bool { return in.Key == k })].Optional = false
		}
		b.Cell = k + 1
	}
	layout.Products = len(graph.Keys)

	producers, claims := make([]string, len(graph.Keys)), make([]int, len(graph.Keys))
	for k, key := range graph.Keys {
		names := []string{"the input"}
		if len(key.Producers) > 0 {
			names = nil
		}
		for _, p := range key.Producers {
			names = append(names, graph.Nodes[p].Name)
		}
		if producers[k] = strings.Join(names, " and "); len(names) > 1 {
			claims[k] = layout.Add(func() any { return new(atomic.Uint64) })
		}
	}
	for _, b := range bindings {
		b.Producers, b.Claim = producers[b.Cell-1], claims[b.Cell-1]
	}
}

func (j *Job) connectAccumulators() {
	opened, owner := map[string]wiring.Ledger{}, map[string]string{}
	for _, unit := range slices.Concat(j.shared, j.algorithms) {
		clones := unit.clones
		if clones == nil {
			clones = []*instance{unit}
		}
		for _, clone := range clones {
			for _, in := range clone.withTools() {
				in.handles(func(handle any, path string) {
					connect := wiring.AccountOf(handle)
					if connect == nil {
						return
					}
					first := opened[path]
					ledger, err := connect(first, path, &j.mgr.layout, unit.typ.Kind != wiring.Algorithm)
					if err == nil && first == nil {
						if other, taken := owner[ledger.Name()]; taken {
							err = fmt.Errorf("the name %q is taken by %s", ledger.Name(), other)
						}
						opened[path], owner[ledger.Name()] = ledger, path
						j.mgr.accumulators = append(j.mgr.accumulators, ledger)
						j.ledgers = append(j.ledgers, ledger)
					}
					if err != nil {
						j.errs = append(j.errs, at(in.origin, fmt.Errorf("%s: %w", path, err)))
					}
				})
			}
		}
	}
	slices.SortFunc(j.mgr.accumulators, func(a, b interfaces.IAccumulator) int { return strings.Compare(a.Name(), b.Name()) })
}

// check has the job's precedence services judge the graph.
func (j *Job) check() error {
	var errs []error
	for _, in := range j.shared {
		if p, ok := in.component.(interfaces.IPrecedenceSvc); ok {
			errs = append(errs, guard.Call(p.Check))
		}
	}
	return errors.Join(errs...)
}
