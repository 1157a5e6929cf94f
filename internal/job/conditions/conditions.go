// Package conditions keeps the values of core.Condition handles for as long as events need them.
package conditions

import (
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"
	"sync"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/twin"
	"github.com/athrun/athrun/internal/wiring"
)

// Cache stands in the graph for a condition algorithm, which it runs only for an event that
// no value it holds is valid for.
type Cache struct {
	interfaces.IAlgorithm
	outputs []wiring.Port
	// limits are the cells with the intervals of the algorithm's inputs and outputs.
	limits []int
	// turn is held while the algorithm runs, so that an interval is produced once.
	turn chan struct{}

	mu      sync.Mutex
	entries []*entry // guarded by mu
}

// NewCache returns an empty cache. Its outputs and limits must be added before the first event.
func NewCache(algorithm interfaces.IAlgorithm) *Cache {
	return &Cache{IAlgorithm: algorithm, turn: make(chan struct{}, 1)}
}

// AddOutput names a condition that the algorithm puts.
func (c *Cache) AddOutput(handle wiring.Port) { c.outputs = append(c.outputs, handle) }

// AddLimit names a cell with a *wiring.Interval, outside which the algorithm's values are not valid.
func (c *Cache) AddLimit(cell int) { c.limits = append(c.limits, cell) }

type entry struct {
	valid   wiring.Interval
	values  []any // a cell for each output
	lastUse int64 // the latest entry that read it; guarded by the cache's mu
	// onDevices is the values' device memory.
	onDevices launch.Lifetime
}

func moment(run, lumi uint32) uint64 { return uint64(run)<<32 | uint64(lumi) }

func (e *entry) covers(moment uint64) bool {
	return e.valid.First <= moment && moment <= e.valid.Last
}

// Execute passes only if it ran the algorithm; see Node.OnDemand.
func (c *Cache) Execute(evt *interfaces.Event) error {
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
	onDevices := launch.BeginLifetime()
	if err := c.IAlgorithm.Execute(evt); err != nil {
		return err
	}
	return c.keep(s, onDevices)
}

// load puts the values that are valid for the slot's event, if there are any.
func (c *Cache) load(s *slot.Slot) bool {
	id, _ := s.ID()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range c.entries {
		if e.covers(moment(id.Run, id.Lumi)) {
			e.lastUse = max(e.lastUse, s.Entry)
			for i, out := range c.outputs {
				out.Copy(s.Cells[out.Cell-1], e.values[i])
				*s.Cells[out.Interval].(*wiring.Interval) = e.valid
				s.Written[out.Cell-1] = s.Epoch
			}
			return true
		}
	}
	return false
}

// keep stores what the algorithm has just put.
func (c *Cache) keep(s *slot.Slot, onDevices launch.Lifetime) error {
	e := &entry{valid: wiring.Interval{Last: math.MaxUint64}, lastUse: s.Entry, onDevices: onDevices}
	for _, out := range c.outputs {
		if !s.Has(out.Cell - 1) {
			return fmt.Errorf("it did not put the condition %q", out.Key)
		}
		value := out.NewCell()
		out.Copy(value, s.Cells[out.Cell-1])
		e.values = append(e.values, value)
	}
	for _, cell := range e.values {
		e.onDevices.Include(reflect.ValueOf(cell).Elem())
	}
	for _, cell := range c.limits {
		limit := s.Cells[cell].(*wiring.Interval)
		e.valid = wiring.Interval{First: max(e.valid.First, limit.First), Last: min(e.valid.Last, limit.Last)}
	}
	id, _ := s.ID()
	if !e.covers(moment(id.Run, id.Lumi)) {
		return errors.Join(fmt.Errorf("the interval that it gave does not include run %d, lumi %d", id.Run, id.Lumi), e.close())
	}
	for _, out := range c.outputs {
		*s.Cells[out.Interval].(*wiring.Interval) = e.valid
	}
	if !c.insert(e) {
		return errors.Join(errors.New("the interval that it gave overlaps an earlier one, so which value an event gets would depend on timing"), e.close())
	}
	return nil
}

// insert adds an entry, unless its interval overlaps another's.
func (c *Cache) insert(e *entry) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if slices.ContainsFunc(c.entries, func(old *entry) bool { return old.covers(e.valid.First) || e.covers(old.valid.First) }) {
		return false
	}
	c.entries = append(c.entries, e)
	return true
}

// remove takes out the expired entries, and returns them.
func (c *Cache) remove(expired func(*entry) bool) (removed []*entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range c.entries {
		if expired(e) {
			removed = append(removed, e)
		}
	}
	c.entries = slices.DeleteFunc(c.entries, expired)
	return removed
}

func (e *entry) close() (err error) {
	e.onDevices.End()
	for _, cell := range e.values {
		if closer, ok := reflect.ValueOf(cell).Elem().Interface().(io.Closer); ok {
			err = errors.Join(err, guard.Isolate(closer.Close))
		}
	}
	return err
}

// Caches are all those of a job. A value may point into those that it was made from, so its cache comes
// before theirs, and it is dropped first.
type Caches []*Cache

// Expire takes the incident EventsRetired, and drops the values that the input has moved past.
func (caches Caches) Expire(retired interfaces.Incident) error {
	now := moment(retired.ID.Run, retired.ID.Lumi)
	return caches.drop(func(e *entry) bool { return e.lastUse < retired.Entry && !e.covers(now) })
}

// Close drops every value. No event may be in flight.
func (caches Caches) Close() error { return caches.drop(func(*entry) bool { return true }) }

func (caches Caches) drop(expired func(*entry) bool) (err error) {
	for _, c := range caches {
		for _, e := range c.remove(expired) {
			if failed := e.close(); failed != nil {
				err = errors.Join(err, fmt.Errorf("%s: closing a condition: %w", c.Name(), failed))
			}
		}
	}
	return err
}
