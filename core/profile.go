package core

import (
	"cmp"
	"math"

	"github.com/athrun/athrun/internal/guard"
	sums "github.com/athrun/athrun/internal/histogram"
	"github.com/athrun/athrun/internal/wiring"
)

// Profile is a Histogram that keeps the mean of a value in each bin, with its spread.
type Profile struct {
	Name, Title string
	X           Axis
	// ValueLabel says what is averaged.
	ValueLabel string

	histogram
}

// Profile2D is a Profile of two dimensions.
type Profile2D struct {
	Name, Title string
	X, Y        Axis
	ValueLabel  string

	histogram
}

// Fill adds a value at x, provided that the event succeeds. The value must be finite.
func (p *Profile) Fill(evt *Event, x, value float64) { p.FillWeighted(evt, x, value, 1) }

// FillWeighted adds a value with a weight, which must be finite.
func (p *Profile) FillWeighted(evt *Event, x, value, weight float64) {
	p.checkValue(value)
	p.fill(evt, x, value, 0, weight)
}

// Fill adds a value at a point, provided that the event succeeds. The value must be finite.
func (p *Profile2D) Fill(evt *Event, x, y, value float64) { p.FillWeighted(evt, x, y, value, 1) }

// FillWeighted adds a value with a weight, which must be finite.
func (p *Profile2D) FillWeighted(evt *Event, x, y, value, weight float64) {
	p.checkValue(value)
	p.fill(evt, x, y, value, weight)
}

func (h *histogram) checkValue(value float64) {
	if h.ledger != nil && !(math.Abs(value) <= math.MaxFloat64) {
		guard.Fail("the profile %q is filled with the value %v", h.ledger.name, value)
	}
}

// UnmarshalText sets the name.
func (p *Profile) UnmarshalText(name []byte) error {
	p.Name = string(name)
	return nil
}

// UnmarshalText sets the name.
func (p *Profile2D) UnmarshalText(name []byte) error {
	p.Name = string(name)
	return nil
}

func (p *Profile) connect(first wiring.Ledger, name string, owner *wiring.Owner) (wiring.Ledger, error) {
	return p.open(first, cmp.Or(p.Name, name), p.Title, sums.Shape{Axes: []Axis{p.X}, Profile: true, ValueLabel: p.ValueLabel}, owner)
}

func (p *Profile2D) connect(first wiring.Ledger, name string, owner *wiring.Owner) (wiring.Ledger, error) {
	return p.open(first, cmp.Or(p.Name, name), p.Title, sums.Shape{Axes: []Axis{p.X, p.Y}, Profile: true, ValueLabel: p.ValueLabel}, owner)
}
