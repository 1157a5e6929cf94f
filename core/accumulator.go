package core

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/wiring"
)

// State is the total of an Accumulator: a pointer to a type whose zero value is empty, and that
// encoding/json can save. The result must not depend on the order of Add and Merge, so keep integers,
// extremes and Sums, never a float that is added to.
type State[V, S any] interface {
	Add(value V)
	Merge(other S)
}

// Accumulator keeps state across events. Only events that succeed contribute, and the total survives
// resuming and sharding. An Accumulator[float64, *Sum] is an exact sum.
//
// Values are kept for a while before S sees them, so V may not hold pointers, slices or maps, and
// a panic in S fails the job and not an event.
type Accumulator[V any, S State[V, S]] struct {
	handleSeal
	ledger *ledger[V]
}

func (*Accumulator[V, S]) handle() {}

// Add adds a value, provided that the event succeeds.
func (a *Accumulator[V, S]) Add(evt *Event, value V) { a.ledger.add(evt, value) }

// Total returns the state. Call it while no event is in flight: in Stop or Finalize, say.
func (a *Accumulator[V, S]) Total() S {
	if a.ledger == nil {
		return newState[S]()
	}
	a.ledger.Flush()
	return a.ledger.total.(*userTotal[V, S]).state
}

func (a *Accumulator[V, S]) connect(first wiring.Ledger, name string, owner *wiring.Owner) (wiring.Ledger, error) {
	if first != nil {
		a.ledger = first.(*ledger[V])
		return first, nil
	}
	if value := reflect.TypeFor[V](); !selfContained(value) {
		return nil, fmt.Errorf("its values of type %v may point to memory that is recycled with the event; use numbers, strings, and arrays and structs of these", value)
	}
	state := reflect.TypeFor[S]()
	if state.Kind() != reflect.Pointer {
		return nil, fmt.Errorf("its state %v must be a pointer", state)
	}
	if err := checkSaved(state.Elem(), map[reflect.Type]bool{}); err != nil {
		return nil, err
	}
	a.ledger = newLedger[V](name, &userTotal[V, S]{newState[S]()}, owner)
	return a.ledger, nil
}

func newState[S any]() S { return reflect.New(reflect.TypeFor[S]().Elem()).Interface().(S) }

func selfContained(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return selfContained(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if !selfContained(field.Type) {
				return false
			}
		}
		return true
	}
	return t.Kind() <= reflect.Complex128 || t.Kind() == reflect.String
}

// checkSaved refuses a type of which encoding/json would drop or change a part without a word.
func checkSaved(t reflect.Type, seen map[reflect.Type]bool) error {
	if seen[t] {
		return nil
	}
	seen[t] = true
	if embedsSum(t) && t.NumField() > 1 {
		return fmt.Errorf("%v embeds Sum, so nothing else in it would be saved; give the field a name", t)
	}
	if savesItself(t) {
		return nil
	}
	switch t.Kind() {
	case reflect.Interface:
		return fmt.Errorf("a %v in its state would not keep its type when saved; use a concrete type", t)
	case reflect.Map:
		if _, err := json.Marshal(reflect.Zero(t).Interface()); err != nil {
			return fmt.Errorf("a %v in its state cannot be saved; use strings or integers as keys", t)
		}
		return checkSaved(t.Elem(), seen)
	case reflect.Array, reflect.Slice, reflect.Pointer:
		return checkSaved(t.Elem(), seen)
	case reflect.Chan, reflect.Func, reflect.Complex64, reflect.Complex128, reflect.UnsafePointer:
		return fmt.Errorf("a %v in its state cannot be saved", t)
	case reflect.Struct:
		for field := range t.Fields() {
			if field.Tag.Get("json") == "-" {
				continue
			}
			if !field.IsExported() && (!field.Anonymous || field.Type.Kind() != reflect.Struct) {
				return fmt.Errorf("the field %s.%s of its state would not be saved; export it", t.Name(), field.Name)
			}
			if err := checkSaved(field.Type, seen); err != nil {
				return err
			}
		}
	}
	return nil
}

type userTotal[V any, S State[V, S]] struct{ state S }

func (t *userTotal[V, S]) Add(values []V) {
	for _, v := range values {
		t.state.Add(v)
	}
}

func (t *userTotal[V, S]) Save() (saved []byte, err error) {
	err = guard.Isolate(func() (err error) {
		saved, err = json.Marshal(t.state)
		return err
	})
	return saved, err
}

func (t *userTotal[V, S]) Merge(saved []byte) error {
	return guard.Isolate(func() error {
		other := newState[S]()
		if err := decodeSaved(saved, other); err != nil {
			return err
		}
		t.state.Merge(other)
		return nil
	})
}

func decodeSaved(saved []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(saved))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return fmt.Errorf("reading a saved total: %w", err)
	}
	return nil
}

// Counter counts over the events that succeed.
type Counter struct {
	handleSeal
	sum Accumulator[int64, *count]
}

type count int64

func (c *count) Add(n int64)        { *c += count(n) }
func (c *count) Merge(other *count) { *c += *other }

func (*Counter) handle() {}

// Add adds n, provided that the event succeeds.
func (c *Counter) Add(evt *Event, n int64) { c.sum.Add(evt, n) }

// Total returns the count. Call it while no event is in flight.
func (c *Counter) Total() int64 { return int64(*c.sum.Total()) }

func (c *Counter) connect(first wiring.Ledger, name string, owner *wiring.Owner) (wiring.Ledger, error) {
	return c.sum.connect(first, name, owner)
}
