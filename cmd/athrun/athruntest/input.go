package athruntest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
)

const sourceType = "athruntest::Input"

// Properties cannot hold functions, so this package's components find their plan by a number.
var (
	plans  sync.Map // uint64 to *plan
	lastID atomic.Uint64
)

func planOf(id uint64) (*plan, error) {
	if p, ok := plans.Load(id); ok {
		return p.(*plan), nil
	}
	return nil, errors.New("only package athruntest can use this component")
}

func init() { core.Declare(sourceType, func() *source { return new(source) }) }

type input struct {
	key    string
	typ    reflect.Type
	events int
	// loader returns nil if the column is wanted as another type.
	loader func(interfaces.Column) func(entry int, evt *core.Event)
}

// Input gives a product one value for each event, in place of the job's input files. Every Input
// must have as many values. For a reader of a kernel.Array, give slices.
func Input[T any](key string, values ...T) Option {
	loader := func(column interfaces.Column) func(int, *core.Event) {
		out, ok := core.ColumnOut[T](column)
		if !ok {
			return nil
		}
		return func(entry int, evt *core.Event) { out.Put(evt, values[entry]) }
	}
	return Option{func(p *plan) { p.inputs = append(p.inputs, input{key, reflect.TypeFor[T](), len(values), loader}) }}
}

// source delivers the inputs as one block.
type source struct {
	core.Service `doc:"supplies the inputs of a test"`

	Plan uint64 `provenance:"-"`

	block
}

type block struct {
	loaders    []func(entry int, evt *core.Event)
	first, end int
	delivered  bool
}

var _ interfaces.IInputCatalog = (*source)(nil)

func (*source) InputFiles() ([]interfaces.InputFile, error) { return nil, nil }

func (s *source) InputColumns() (columns []interfaces.Column, err error) {
	p, err := planOf(s.Plan)
	if err != nil {
		return nil, err
	}
	for _, in := range p.inputs {
		columns = append(columns, interfaces.Column{Name: in.key, Type: in.typ})
	}
	return columns, nil
}

func (s *source) Open(request interfaces.InputRequest) (entries int64, err error) {
	p, err := planOf(s.Plan)
	if err != nil {
		return 0, err
	}
	var errs []error
	for i, in := range p.inputs {
		switch first := p.inputs[0]; {
		case in.events != first.events:
			errs = append(errs, fmt.Errorf("the Input %q has %d values, but %q has %d", in.key, in.events, first.key, first.events))
		case slices.ContainsFunc(p.inputs[:i], func(other input) bool { return other.key == in.key }):
			errs = append(errs, fmt.Errorf("the Input %q is given twice", in.key))
		case !slices.ContainsFunc(request.Columns, func(c interfaces.Column) bool { return c.Name == in.key }):
			errs = append(errs, fmt.Errorf("the Input %q is not needed: no algorithm reads it, or one writes it", in.key))
		}
	}
	for _, column := range request.Columns {
		i := slices.IndexFunc(p.inputs, func(in input) bool { return in.key == column.Name })
		if i < 0 {
			if !column.Optional {
				errs = append(errs, fmt.Errorf("%s reads %q as %v; give it an Input", column.Reader, column.Name, column.Type))
			}
		} else if load := p.inputs[i].loader(column); load != nil {
			s.loaders = append(s.loaders, load)
		} else {
			errs = append(errs, fmt.Errorf("%s reads %q as %v, but the Input is of %v", column.Reader, column.Name, column.Type, p.inputs[i].typ))
		}
	}
	s.end = p.inputs[0].events
	s.first = int(min(request.Skip, int64(s.end)))
	if request.Max >= 0 && request.Max < int64(s.Len()) {
		s.end = s.first + int(request.Max)
	}
	return int64(p.inputs[0].events), errors.Join(errs...)
}

func (s *source) Next(context.Context) (interfaces.IEventBlock, error) {
	if s.delivered || s.Len() == 0 {
		return nil, io.EOF
	}
	s.delivered = true
	return &s.block, nil
}

func (b *block) Len() int                        { return b.end - b.first }
func (*block) File() string                      { return "" }
func (*block) ID(int) (interfaces.EventID, bool) { return interfaces.EventID{}, false }
func (*block) Release()                          {}

func (b *block) Load(i int, evt *core.Event) error {
	for _, load := range b.loaders {
		load(b.first+i, evt)
	}
	return nil
}
