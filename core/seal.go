package core

import "github.com/athrun/athrun/internal/wiring"

// The seals let package wiring reach the unexported methods of whatever embeds them. They come first in
// their structs, where they take no room, and the aliases keep the fields' names unexported.
type (
	componentSeal = wiring.ComponentSeal[opener]
	handleSeal    = wiring.HandleSeal[opener]
)

// keyed is any handle of a product.
type keyed interface{ port() wiring.Port }

// accumulating is any accumulator.
type accumulating interface {
	connect(first wiring.Ledger, name string, owner *wiring.Owner) (wiring.Ledger, error)
}

var (
	_ = []keyed{(*In[int])(nil), (*OptionalIn[int])(nil), (*Out[int])(nil), (*Condition[int])(nil), (*Gather[int])(nil)}
	_ = []accumulating{(*Accumulator[int64, *count])(nil), (*Counter)(nil), (*Histogram)(nil), (*Histogram2D)(nil)}
	_ = []accumulating{(*Histogram3D)(nil), (*Profile)(nil), (*Profile2D)(nil)}
)

type opener struct{}

func (opener) Base(c any) *wiring.Base { return c.(Component).wired() }

func (opener) Port(handle any) wiring.Port {
	if h, ok := handle.(keyed); ok {
		return h.port()
	}
	return wiring.Port{}
}

func (opener) Account(handle any) wiring.Account {
	if a, ok := handle.(accumulating); ok {
		return a.connect
	}
	return nil
}
