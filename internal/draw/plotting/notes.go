package plotting

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/athrun/athrun/interfaces"
)

const partialMark = "Only part of the data was read"

// Notes gives what the bins do not show.
func (p Plot) Notes() []string {
	if p.IsStack() {
		return p.yields()
	}
	var inside, outside float64
	for cell, w := range p.SumW {
		if _, ok := binsOf(p.Axes, cell); ok {
			inside += w
		} else {
			outside += w
		}
	}
	notes := []string{fmt.Sprintf("entries %d", p.Entries)}
	switch {
	case len(p.Axes) > 1:
		notes = append(notes, "outside the axes "+number(outside))
	case inside != 0 && len(p.Axes[0].BinLabels) == 0:
		mean := p.SumWX / inside
		notes = append(notes, fmt.Sprintf("mean %.4g", mean), fmt.Sprintf("std dev %.4g", math.Sqrt(max(0, p.SumWX2/inside-mean*mean))))
		fallthrough
	default:
		notes = append(notes, "underflow "+number(p.SumW[0]), "overflow "+number(p.SumW[len(p.SumW)-1]))
	}
	if len(p.Axes) > 1 && slices.ContainsFunc(p.Split.Parts, func(part interfaces.HistogramPart) bool { return part.Simulated }) {
		return append(notes, "all simulation, "+luminosity(p.Split.Luminosity))
	}
	if p.Split.Partial {
		notes = append(notes, partialMark)
	}
	return notes
}

// yields lists the processes' sums inside the axis.
func (p Plot) yields() (notes []string) {
	for _, part := range p.Split.Parts {
		if part.Variation == "" {
			notes = append(notes, p.labelOf(part.Process)+" "+number(sum(part.SumW[1:len(part.SumW)-1])))
		}
	}
	return notes
}

// binsOf finds a cell's bin along each axis, and whether it is inside them all.
func binsOf(axes []interfaces.Axis, cell int) (bins [3]int, inside bool) {
	inside = true
	for i := range axes {
		bins[i] = cell % (axes[i].Bins + 2)
		cell /= axes[i].Bins + 2
		inside = inside && bins[i] >= 1 && bins[i] <= axes[i].Bins
	}
	return bins, inside
}

func sum(values []float64) (total float64) {
	for _, x := range values {
		total += x
	}
	return total
}

func number(x float64) string {
	if (x == math.Trunc(x) || math.Abs(x) >= 1e4) && math.Abs(x) < 1e15 {
		return strconv.FormatFloat(x+0, 'f', 0, 64)
	}
	return strconv.FormatFloat(x, 'g', 5, 64)
}

// luminosity takes inverse picobarns.
func luminosity(x float64) string {
	for _, unit := range []struct {
		name string
		size float64
	}{{"ab", 1e6}, {"fb", 1e3}, {"pb", 1}, {"nb", 1e-3}} {
		if x >= 0.9995*unit.size {
			return fmt.Sprintf("%.3g %s^{−1}", x/unit.size, unit.name)
		}
	}
	return fmt.Sprintf("%.3g #mub^{−1}", x*1e6)
}

// contentLabel says what the bins hold.
func contentLabel(h interfaces.HistogramContents) string {
	switch {
	case h.SumWV != nil && h.ValueLabel != "":
		return h.ValueLabel
	case h.SumWV != nil:
		return "Mean"
	case slices.Equal(h.SumW, h.SumW2):
		return "Entries per bin"
	}
	return "Sum of weights per bin"
}
