package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/athrun/athrun/internal/draw/plotting"
)

// chart is a rate against time, in an area of W by H.
type chart struct {
	W, H           float64
	XLabel, YLabel string
	X, Y           []tick
	// Line and Area are SVG paths.
	Line, Area string
}

// tickSteps is the most steps between the labelled ticks of an axis.
const tickSteps = 9

type tick struct {
	At    float64
	Label string
}

// ViewBox leaves room for the labels.
func (c chart) ViewBox() string {
	return fmt.Sprintf("-72 -10 %s %s", px(c.W+92), px(c.H+56))
}

// ticksOf places the labelled ticks between the pixels from and to.
func ticksOf(s plotting.Scale, from, to float64) (ticks []tick) {
	for _, t := range s.Ticks(tickSteps) {
		if t.Label != "" {
			ticks = append(ticks, tick{from + (to-from)*s.Position(t.Value), t.Label})
		}
	}
	return ticks
}

// steps is the outline of some bins.
type steps struct {
	path strings.Builder
	y    string
}

// to goes vertically to y, and then horizontally to x.
func (s *steps) to(x, y float64) {
	if next := px(y); s.path.Len() == 0 {
		s.path.WriteString("M0 " + next)
	} else if next != s.y {
		s.path.WriteString("V" + next)
	}
	s.path.WriteString("H" + px(x))
	s.y = px(y)
}

func (c *chart) fill(outline *steps, baseline float64) {
	c.Line = outline.path.String()
	c.Area = c.Line + "V" + px(baseline) + "H0Z"
}

func throughputChart(samples []sample) *chart {
	const fewest, eventsPerStep = 8, 20
	for len(samples) >= 2*fewest && samples[len(samples)-1].events < eventsPerStep*int64(len(samples)) {
		samples = halve(samples)
	}
	if len(samples) < fewest || samples[len(samples)-1].events < eventsPerStep*fewest/2 {
		return nil
	}
	rates, before := make([]float64, len(samples)), sample{}
	for i, s := range samples {
		rates[i], before = float64(s.events-before.events)/(s.seconds-before.seconds), s
	}
	c := &chart{W: 1020, H: 130, XLabel: "Seconds in the event loop", YLabel: "Events a second"}
	if slices.Max(rates) >= 5e5 {
		c.YLabel = "Million events a second"
		for i := range rates {
			rates[i] /= 1e6
		}
	}
	x, y := plotting.Scale{High: before.seconds}, plotting.ContentScale(rates, false, 0.08)
	c.X, c.Y = ticksOf(x, 0, c.W), ticksOf(y, c.H, 0)
	var outline steps
	for i, s := range samples {
		outline.to(c.W*x.Position(s.seconds), c.H*(1-y.Position(rates[i])))
	}
	c.fill(&outline, c.H)
	return c
}
