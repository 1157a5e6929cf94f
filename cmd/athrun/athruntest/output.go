package athruntest

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/analysis"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/suggest"
	"github.com/athrun/athrun/internal/twin"
)

const collectorType = "athruntest::Output"

func init() { core.Declare(collectorType, func() *collector { return new(collector) }) }

type output struct {
	key     string
	typ     reflect.Type
	handle  core.Handle
	collect func(evt *core.Event)
	deliver func()
}

// Output sets *into to a product's nominal values, in input order, for the events that have it.
//
// The values are copied as far as their exported fields reach. Collect a kernel.Array as a slice;
// one inside a struct is not copied, and cannot be read once its event has ended.
func Output[T any](key string, into *[]T) Option {
	return Option{func(p *plan) {
		var mu sync.Mutex
		byEntry := map[int64]T{} // guarded by mu
		handle := new(core.OptionalIn[T])
		handle.SetKey(key)
		collect := func(evt *core.Event) {
			if value, ok := handle.Get(evt); ok {
				detach(reflect.ValueOf(&value).Elem(), map[any]reflect.Value{})
				mu.Lock()
				defer mu.Unlock()
				byEntry[evt.Entry()] = value
			}
		}
		deliver := func() {
			*into = nil
			for _, entry := range slices.Sorted(maps.Keys(byEntry)) {
				*into = append(*into, byEntry[entry])
			}
		}
		p.outputs = append(p.outputs, output{key, reflect.TypeFor[T](), handle, collect, deliver})
	}}
}

// detach replaces what v points to by copies, since an event's memory is recycled. copies holds the
// pointers met so far, which may form a cycle.
func detach(v reflect.Value, copies map[any]reflect.Value) {
	switch v.Kind() {
	case reflect.Slice:
		if v.IsNil() {
			return
		}
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		fallthrough
	case reflect.Array:
		for i := range v.Len() {
			detach(v.Index(i), copies)
		}
	case reflect.Struct:
		for _, field := range v.Fields() {
			if field.CanSet() {
				detach(field, copies)
			}
		}
	case reflect.Map:
		if !v.IsNil() {
			fresh := reflect.MakeMap(v.Type())
			for key, item := range v.Seq2() {
				fresh.SetMapIndex(key, detached(item, copies))
			}
			v.Set(fresh)
		}
	case reflect.Interface:
		if !v.IsNil() {
			v.Set(detached(v.Elem(), copies))
		}
	case reflect.Pointer:
		if v.IsNil() {
			return
		}
		fresh, met := copies[v.Interface()]
		if !met {
			fresh = reflect.New(v.Type().Elem())
			copies[v.Interface()] = fresh
			fresh.Elem().Set(v.Elem())
			detach(fresh.Elem(), copies)
		}
		v.Set(fresh)
	}
}

func detached(v reflect.Value, copies map[any]reflect.Value) reflect.Value {
	fresh := reflect.New(v.Type()).Elem()
	fresh.Set(v)
	detach(fresh, copies)
	return fresh
}

type collector struct {
	core.Algorithm `doc:"collects the outputs of a test"`

	Plan           uint64 `provenance:"-"`
	ApplicationMgr interfaces.IApplicationMgr

	outputs []output
}

func (c *collector) Validate() error {
	p, err := planOf(c.Plan)
	if err != nil {
		return err
	}
	c.outputs = p.outputs
	for _, o := range c.outputs {
		if slice := launch.SliceBehind(o.typ); slice != nil {
			return fmt.Errorf("collect the Output %q as %v: an array ends with its event", o.key, slice)
		}
		c.Use(o.handle)
	}
	return nil
}

// Initialize refuses a mistyped key, which would otherwise be a product that is always absent.
func (c *collector) Initialize() error {
	var produced []string
	for _, key := range c.ApplicationMgr.Graph().Keys {
		if len(key.Producers) > 0 {
			produced = append(produced, key.Name)
		}
	}
	var errs []error
	for _, o := range c.outputs {
		if !slices.Contains(produced, o.key) {
			errs = append(errs, fmt.Errorf("no algorithm writes the Output %q%s", o.key, suggest.Nearest(o.key, produced)))
		}
	}
	return errors.Join(errs...)
}

func (c *collector) Execute(evt *core.Event) error {
	if twin.Cursor(evt).Slot().Variation != analysis.Nominal {
		return nil
	}
	for _, o := range c.outputs {
		o.collect(evt)
	}
	return nil
}

func (c *collector) Stop() error {
	for _, o := range c.outputs {
		o.deliver()
	}
	return nil
}
