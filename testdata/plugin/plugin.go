// Package plugin stands for someone else's module, with a source of events, a service and a tool.
package plugin

import (
	"context"
	"io"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
)

func init() {
	core.Declare("Counting", func() *counting { return new(counting) })
	core.Declare("OffsetSvc", func() *offsetSvc { return new(offsetSvc) })
	core.Declare("Shifter", func() *shifter { return new(shifter) })
	core.Declare("Total", func() *total { return new(total) })
}

// counting gives the numbers 0 to 9 as one block.
type counting struct {
	core.Service
	out  *core.Out[int64]
	done bool
}

func (s *counting) Open(request interfaces.InputRequest) (int64, error) {
	s.out, _ = core.ColumnOut[int64](request.Columns[0])
	return 10, nil
}

func (s *counting) Next(context.Context) (interfaces.IEventBlock, error) {
	if s.done {
		return nil, io.EOF
	}
	s.done = true
	return s, nil
}

func (*counting) Len() int                          { return 10 }
func (*counting) File() string                      { return "" }
func (*counting) ID(int) (interfaces.EventID, bool) { return interfaces.EventID{}, false }
func (*counting) Release()                          {}

func (s *counting) Load(i int, evt *core.Event) error {
	s.out.Put(evt, int64(i))
	return nil
}

type offsetSvc struct {
	core.Service
	By int64
}

func (s *offsetSvc) Offset() int64 { return s.By }

type shifter struct {
	core.Tool
	Times     int64
	OffsetSvc interface{ Offset() int64 } `use:"OffsetSvc"`
}

func (t *shifter) Shift(n int64) int64 { return n + t.Times*t.OffsetSvc.Offset() }

type total struct {
	core.Algorithm
	N       core.In[int64]
	Shifter interface{ Shift(int64) int64 } `use:"Shifter"`
	Sum     core.Counter
}

func (a *total) Execute(evt *core.Event) error {
	a.Sum.Add(evt, a.Shifter.Shift(a.N.Get(evt)))
	return nil
}
