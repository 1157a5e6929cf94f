package core

import (
	"reflect"
	"sync/atomic"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/twin"
	"github.com/athrun/athrun/internal/wiring"
)

// Handle is a pointer to any of this package's handles and accumulators.
type Handle interface{ handle() }

// link is the part that all handles share. In a job file a handle is its key.
type link struct {
	handleSeal
	to wiring.Link
}

func (*link) handle() {}

// Key is the name of the product.
func (l *link) Key() string { return l.to.Key }

// SetKey changes it, in a constructor or in Validate.
func (l *link) SetKey(key string) { l.to.Key = key }

// MarshalText returns the key.
func (l link) MarshalText() ([]byte, error) { return []byte(l.to.Key), nil }

// UnmarshalText sets the key.
func (l *link) UnmarshalText(key []byte) error {
	l.to.Key = string(key)
	return nil
}

func (l *link) failUnconnected() {
	guard.Fail("a handle (key %q) is not connected: make it an exported field, or pass it to Use in Validate", l.to.Key)
}

func portOf[T any](l *link, role wiring.Role) wiring.Port {
	return wiring.Port{Link: &l.to, Role: role, Type: reflect.TypeFor[T](), NewCell: func() any { return new(T) }}
}

type reader[T any] struct {
	link
	convert func(*slot.Cursor, any) T
}

func (r *reader[T]) describe(role wiring.Role) wiring.Port {
	port := portOf[T](&r.link, role)
	port.Accept = func(product reflect.Type) bool {
		r.convert = launch.Converter[T](product)
		return r.convert != nil
	}
	return port
}

func (r *reader[T]) read(evt *Event) (value T, ok bool) {
	c := twin.Cursor(evt)
	s, cell := c.Slot(), r.to.Cell-1
	if cell < 0 {
		return value, false
	}
	if view := s.View(cell); view != nil && r.convert == nil {
		return slot.Read[T](view, s.Row), true
	}
	if !s.IsPut(cell) {
		s = s.Holder(cell)
		if s == nil {
			return value, false
		}
	}
	if product, same := s.Cells[cell].(*T); same {
		return *product, true
	}
	return r.convert(c, s.Cells[cell]), true
}

// In reads a product or an input column. The algorithm runs once its producer has. An In of a slice
// may read a kernel.Array of the same element, and the reverse.
type In[T any] struct{ reader[T] }

func (h *In[T]) port() wiring.Port { return h.describe(wiring.Reads) }

// Get returns the product, which must not be changed or kept beyond the event. If the producer did
// not put it, the event fails.
func (h *In[T]) Get(evt *Event) T {
	s := twin.Cursor(evt).Slot()
	if view := s.View(h.to.Cell - 1); view != nil && h.convert == nil { // as in read, but without its call
		return slot.Read[T](view, s.Row)
	}
	value, ok := h.read(evt)
	if !ok {
		h.failUnwritten(evt)
	}
	return value
}

func (l *link) failUnwritten(evt *Event) {
	if l.to.Cell == 0 {
		l.failUnconnected()
	}
	if sample := evt.Sample(); sample.Name != "" && !sample.Simulated && l.to.Producers == wiring.TheInput {
		guard.Fail("it reads %q, which the sample %s lacks; limit the algorithm with Samples: [simulation], or ask evt.Sample()", l.to.Key, sample.Name)
	}
	guard.Fail("it reads %q, which %s did not put in this event", l.to.Key, l.to.Producers)
}

// OptionalIn reads a product that may be absent. The algorithm runs once the producer has run or
// is certain to be skipped. With an empty key, or no producer, the product is always absent.
type OptionalIn[T any] struct{ reader[T] }

func (h *OptionalIn[T]) port() wiring.Port { return h.describe(wiring.MayRead) }

// Get returns the product if this event has it.
func (h *OptionalIn[T]) Get(evt *Event) (value T, ok bool) {
	if h.to.Cell == 0 && h.to.Key != "" {
		h.failUnconnected()
	}
	return h.read(evt)
}

// Out writes a product.
type Out[T any] struct{ link }

func (h *Out[T]) port() wiring.Port { return portOf[T](&h.link, wiring.Writes) }

// Put stores the product, at most once an event. It is read-only once the algorithm has returned.
func (h *Out[T]) Put(evt *Event, value T) { put(&h.link, evt, value) }

func put[T any](l *link, evt *Event, value T) {
	s, cell := twin.Cursor(evt).Slot(), l.to.Cell-1
	if cell < 0 {
		l.failUnconnected()
	}
	if l.to.Claim != 0 {
		// Another producer may be running, and a reader that the first to finish has released.
		if s.Cells[l.to.Claim].(*atomic.Uint64).Swap(s.Epoch) == s.Epoch {
			guard.Fail("%q is put twice in one event; its producers are %s", l.to.Key, l.to.Producers)
		}
		*s.Cells[cell].(*T) = value
		atomic.StoreUint64(&s.Written[cell], s.Epoch)
		return
	}
	if s.Written[cell] == s.Epoch {
		guard.Fail("%q is put twice in one event", l.to.Key)
	}
	*s.Cells[cell].(*T) = value
	s.Written[cell] = s.Epoch
}

// ColumnOut returns the handle with which an input source puts a requested column, and whether the
// column is wanted as a T.
func ColumnOut[T any](column interfaces.Column) (*Out[T], bool) {
	if column.Type != reflect.TypeFor[T]() {
		return nil, false
	}
	return &Out[T]{link{to: wiring.Link{Key: column.Name, Cell: column.Key + 1}}}, true
}
