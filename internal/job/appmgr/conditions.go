package appmgr

import (
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"
	"sync"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/twin"
	"github.com/athrun/athrun/internal/wiring"
)

// conditionCache stands in the graph for a condition algorithm, which it runs only for an event that
// no value it holds is valid for.
type conditionCache struct {
	interfaces.IAlgorithm
	outputs []wiring.Port
	// limits are the cells with the intervals of the algorithm's inputs and outputs.
	limits []int
	// turn is held while the algorithm runs, so that an interval is produced once.
	turn chan struct{}

	mu      sync.Mutex
	entries []*conditionEntry
}

type conditionEntry struct {
	valid   wiring.Interval
	values  []any // a cell for each output
	lastUse int64 // the latest entry that read it; guarded by the cache's mu
}

func moment(run, lumi uint32) uint64 { return uint64(run)<<32 | uint64(lumi) }

func (e *conditionEntry) covers(moment uint64) bool {
	return e.valid.First <= moment && moment <= e.valid.Last
}

func (j *Job) connectConditions(bindings []binding) {
	graph := &j.mgr.graph
	intervalOf, caches := map[int]int{}, map[int]*conditionCache{}
	for _, b := range bindings {
		if b.Role != wiring.WritesCondition {
			continue
		}
		node := &graph.Nodes[b.node]
		if caches[b.node] == nil {
			caches[b.node] = &conditionCache{IAlgorithm: node.Instances[0], turn: make(chan struct{}, 1)}
			node.Instances, node.OnDemand, node.Exclusive, node.Blocking = []interfaces.IAlgorithm{caches[b.node]}, true, false, false
		}
		if b.Claim != 0 {
			j.errs = append(j.errs, fmt.Errorf("the condition %q has several producers: %s", b.Key, b.Producers))
		}
		if intervalOf[b.Cell] == 0 {
			intervalOf[b.Cell] = j.mgr.layout.Add(func() any { return new(wiring.Interval) })
			caches[b.node].outputs = append(caches[b.node].outputs, b.Port)
		}
		b.Interval = intervalOf[b.Cell]
	}
	for _, b := range bindings {
		if cache := caches[b.node]; cache != nil && intervalOf[b.Cell] != 0 {
			cache.limits = append(cache.limits, intervalOf[b.Cell])
		} else if cache != nil {
			j.errs = append(j.errs, fmt.Errorf("%s: %q is not a condition, and a condition algorithm does not run for every event", b.path, b.Key))
		}
	}
	// A value may point into those that it was made from, so it is dropped before them.
	var list func(node int)
	list = func(node int) {
		if cache := caches[node]; cache != nil {
			delete(caches, node)
			for _, key := range graph.Nodes[node].Outputs {
				for _, consumer := range graph.Keys[key].Consumers {
					list(consumer)
				}
			}
			j.conditions = append(j.conditions, cache)
		}
	}
	for node := range graph.Nodes {
		list(node)
	}
	if len(j.conditions) > 0 {
		j.byName["incidentsvc"].component.(interfaces.IIncidentSvc).Listen(interfaces.EventsRetired, func(incident interfaces.Incident) error {
			now := moment(incident.ID.Run, incident.ID.Lumi)
			return j.dropConditions(func(e *conditionEntry) bool { return e.lastUse < incident.Entry && !e.covers(now) })
		})
	}
}

// Execute passes only if it ran the algorithm; see Node.OnDemand.
func (c *conditionCache) Execute(evt *interfaces.Event) error {
	s := twin.Cursor(evt).Slot()
	if c.load(s) {
		return evt.Reject()
	}
	select {
	case c.turn <- struct{}{}:
	default:
		evt.Block(func() { c.turn <- struct{}{} })
	}
	defer func() { <-c.turn }()
	if c.load(s) {
		return evt.Reject()
	}
	if err := c.IAlgorithm.Execute(evt); err != nil {
		return err
	}
	return c.keep(s)
}

// load puts the values that are valid for the slot's event, if there are any.
func (c *conditionCache) load(s *slot.Slot) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range c.entries {
		if e.covers(moment(s.ID.Run, s.ID.Lumi)) {
			e.lastUse = max(e.lastUse, s.Entry)
			for i, out := range c.outputs {
				out.Copy(s.Cells[out.Cell-1], e.values[i])
				*s.Cells[out.Interval].(*wiring.Interval), s.Written[out.Cell-1] = e.valid, s.Epoch
			}
			return true
		}
	}
	return false
}

// keep stores what the algorithm has just put.
func (c *conditionCache) keep(s *slot.Slot) error {
	e := &conditionEntry{valid: wiring.Interval{Last: math.MaxUint64}, lastUse: s.Entry}
	for _, out := range c.outputs {
		if !s.Has(out.Cell - 1) {
			return fmt.Errorf("it did not put the condition %q", out.Key)
		}
		value := out.NewCell()
		out.Copy(value, s.Cells[out.Cell-1])
		e.values = append(e.values, value)
	}
	for _, cell := range c.limits {
		limit := s.Cells[cell].(*wiring.Interval)
		e.valid = wiring.Interval{First: max(e.valid.First, limit.First), Last: min(e.valid.Last, limit.Last)}
	}
	if !e.covers(moment(s.ID.Run, s.ID.Lumi)) {
		return errors.Join(fmt.Errorf("the interval that it gave does not include run %d, lumi %d", s.ID.Run, s.ID.Lumi), e.close())
	}
	for _, out := range c.outputs {
		*s.Cells[out.Interval].(*wiring.Interval) = e.valid
	}
	c.mu.Lock()
	overlaps := slices.ContainsFunc(c.entries, func(old *conditionEntry) bool { return old.covers(e.valid.First) || e.covers(old.valid.First) })
	if !overlaps {
		c.entries = append(c.entries, e)
	}
	c.mu.Unlock()
	if overlaps {
		return errors.Join(errors.New("the interval that it gave overlaps an earlier one, so which value an event gets would depend on timing"), e.close())
	}
	return nil
}

func (e *conditionEntry) close() (err error) {
	for _, cell := range e.values {
		if closer, ok := reflect.ValueOf(cell).Elem().Interface().(io.Closer); ok {
			err = errors.Join(err, guard.Isolate(closer.Close))
		}
	}
	return err
}

func (j *Job) dropConditions(expired func(*conditionEntry) bool) (err error) {
	for _, c := range j.conditions {
		var dropped []*conditionEntry
		c.mu.Lock()
		c.entries = slices.DeleteFunc(c.entries, func(e *conditionEntry) bool {
			if expired(e) {
				dropped = append(dropped, e)
			}
			return expired(e)
		})
		c.mu.Unlock()
		for _, e := range dropped {
			if failed := e.close(); failed != nil {
				err = errors.Join(err, fmt.Errorf("%s: closing a condition: %w", c.Name(), failed))
			}
		}
	}
	return err
}
