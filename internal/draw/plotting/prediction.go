package plotting

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mathext"

	"github.com/athrun/athrun/interfaces"
)

// maxStackBins is about as many as can be told apart. Neighbours are merged beyond it.
const maxStackBins = 250

// isPrediction counts the one unnamed process of a job without samples as simulation.
func isPrediction(part interfaces.HistogramPart) bool { return part.Simulated || part.Process == "" }

// nominals lists the nominal parts.
func (p Plot) nominals() (simulated, collisions []interfaces.HistogramPart) {
	for _, part := range p.Split.Parts {
		switch {
		case part.Variation != "":
		case isPrediction(part):
			simulated = append(simulated, part)
		default:
			collisions = append(collisions, part)
		}
	}
	return simulated, collisions
}

func (p Plot) labelOf(process string) string {
	if process == "data" {
		return cmp.Or(p.Legend[process], "Data")
	}
	return cmp.Or(p.Legend[process], process, "Nominal")
}

// coarse returns the plot with at most maxStackBins.
func (p Plot) coarse() Plot {
	fine := p.Axes[0]
	group := (fine.Bins + maxStackBins - 1) / maxStackBins
	if group == 1 {
		return p
	}
	a := interfaces.Axis{Label: fine.Label, Bins: (fine.Bins + group - 1) / group, Low: fine.Low, High: fine.High}
	if len(fine.Edges) > 0 || fine.Bins%group != 0 {
		for bin := 1; bin <= fine.Bins; bin += group {
			a.Edges = append(a.Edges, lowerEdge(fine, bin))
		}
		a.Edges = append(a.Edges, fine.High)
	}
	merge := func(cells []float64) []float64 {
		merged := make([]float64, a.Bins+2)
		for i, x := range inside(cells) {
			merged[1+i/group] += x
		}
		return merged
	}
	p.Axes, p.Split.Parts = []interfaces.Axis{a}, slices.Clone(p.Split.Parts)
	for i, part := range p.Split.Parts {
		p.Split.Parts[i].SumW, p.Split.Parts[i].SumW2 = merge(part.SumW), merge(part.SumW2)
	}
	return p
}

// total adds parts up.
func (p Plot) total(parts []interfaces.HistogramPart) (weights, squares []float64) {
	weights, squares = make([]float64, p.Axes[0].Bins+2), make([]float64, p.Axes[0].Bins+2)
	for _, part := range parts {
		for cell := range weights {
			weights[cell] += part.SumW[cell]
			squares[cell] += part.SumW2[cell]
		}
	}
	return weights, squares
}

// source is one systematic uncertainty: the variations NAME_up and NAME_down, or one by itself.
type source struct {
	name string
	// processes are the nominal parts that it changes.
	processes []interfaces.HistogramPart
	shifts    []shift
}

// shift is what one variation adds to each cell, summed over the processes.
type shift struct {
	variation string
	by        []float64
}

func sourceOf(variation string) string {
	for _, direction := range []string{"_up", "_down", "Up", "Down"} {
		if name, found := strings.CutSuffix(variation, direction); found && name != "" {
			return strings.TrimSuffix(name, "_")
		}
	}
	return variation
}

// sources lists the uncertainties of the simulation, in the order in which they first appear.
func (p Plot) sources() (sources []*source) {
	nominals, byName := map[string]interfaces.HistogramPart{}, map[string]*source{}
	for _, part := range p.Split.Parts {
		if part.Variation == "" {
			nominals[part.Process] = part
			continue
		}
		nominal, ok := nominals[part.Process]
		if !ok || !isPrediction(part) {
			continue
		}
		name := sourceOf(part.Variation)
		if byName[name] == nil {
			byName[name] = &source{name: name}
			sources = append(sources, byName[name])
		}
		byName[name].add(nominal, part)
	}
	return sources
}

// add takes the parts of one process after another.
func (s *source) add(nominal, varied interfaces.HistogramPart) {
	if n := len(s.processes); n == 0 || s.processes[n-1].Process != nominal.Process {
		s.processes = append(s.processes, nominal)
	}
	i := slices.IndexFunc(s.shifts, func(known shift) bool { return known.variation == varied.Variation })
	if i < 0 {
		i, s.shifts = len(s.shifts), append(s.shifts, shift{varied.Variation, make([]float64, len(varied.SumW))})
	}
	for cell, w := range varied.SumW {
		s.shifts[i].by[cell] += w - nominal.SumW[cell]
	}
}

// prediction is the sum of the simulation. Its errors add, in quadrature, its statistical error and each source's
// largest shift in that direction. A source of one variation counts in both directions.
func (p Plot) prediction() measured {
	simulated, _ := p.nominals()
	weights, squares := p.total(simulated)
	m, sources := newMeasured(len(weights)), p.sources()
	for cell, w := range weights {
		below, above := squares[cell], squares[cell]
		for _, s := range sources {
			down, up := 0.0, 0.0
			for _, shift := range s.shifts {
				down, up = max(down, -shift.by[cell]), max(up, shift.by[cell])
			}
			if len(s.shifts) == 1 {
				down, up = max(down, up), max(down, up)
			}
			below, above = below+down*down, above+up*up
		}
		m.set(cell, w, math.Sqrt(below), math.Sqrt(above))
	}
	return m
}

// observation is the sum of the collisions. A count has Garwood's interval of 68%, and an empty bin no point.
func (p Plot) observation() measured {
	const tail = 0.15865525393145705 // of a normal distribution, beyond one sigma
	_, collisions := p.nominals()
	weights, squares := p.total(collisions)
	m := newMeasured(len(weights))
	for cell, n := range weights {
		switch bar := math.Sqrt(squares[cell]); {
		case bar == 0:
			m.set(cell, math.NaN(), 0, 0)
		case n == squares[cell] && n >= 1 && n < 1e6:
			m.set(cell, n, n-mathext.GammaIncRegInv(n, tail), mathext.GammaIncRegInv(n+1, 1-tail)-n)
		default:
			m.set(cell, n, bar, bar)
		}
	}
	return m
}

// over divides by a reference. The ratio is NaN where that is not positive.
func over(values, reference []float64) []float64 {
	ratios := make([]float64, len(values))
	for cell, x := range values {
		ratios[cell] = math.NaN()
		if reference[cell] > 0 {
			ratios[cell] = x / reference[cell]
		}
	}
	return ratios
}

func (m measured) over(reference []float64) measured {
	return measured{over(m.value, reference), over(m.low, reference), over(m.high, reference)}
}
