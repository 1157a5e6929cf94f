package histogram

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/binning"
)

// maxCells is the most cells in a histogram, flow cells included.
const maxCells = 1 << 24

// completeAxes checks the axes, and counts their cells.
func completeAxes(axes []interfaces.Axis) (cells int, err error) {
	cells = 1
	for i := range axes {
		if err := completeAxis(&axes[i]); err != nil {
			return 0, fmt.Errorf("axis %c %w", 'X'+i, err)
		}
		cells *= min(axes[i].Bins, maxCells) + 2
		if cells > maxCells {
			return 0, fmt.Errorf("it has more than %d cells", maxCells)
		}
	}
	return cells, nil
}

// completeAxis checks an axis. BinLabels replace Edges, and those the equal bins, which may be the component's default.
func completeAxis(a *interfaces.Axis) error {
	if len(a.BinLabels) > 0 {
		a.Bins, a.Low, a.High, a.Edges = len(a.BinLabels), 0, float64(len(a.BinLabels)), nil
	}
	seen := map[string]bool{}
	for _, label := range a.BinLabels {
		if seen[label] || label == "" {
			return fmt.Errorf("needs BinLabels that differ and are not empty, but has %q", label)
		}
		seen[label] = true
	}
	if len(a.Edges) > 0 {
		for i := 1; i < len(a.Edges); i++ {
			if !(a.Edges[i-1] < a.Edges[i]) {
				return fmt.Errorf("needs increasing Edges, but %v is followed by %v", a.Edges[i-1], a.Edges[i])
			}
		}
		a.Bins, a.Low, a.High = len(a.Edges)-1, a.Edges[0], a.Edges[len(a.Edges)-1]
	}
	if a.Bins < 1 {
		return errors.New("needs Bins of 1 or more, at least two Edges, or BinLabels")
	}
	if !(a.Low < a.High) || math.IsInf(a.High-a.Low, 0) {
		return fmt.Errorf("needs a finite range with Low below High, not %v to %v", a.Low, a.High)
	}
	return nil
}

// findBin returns 0 for an underflow, Bins+1 for an overflow, and the bin from 1 otherwise.
func findBin(a *interfaces.Axis, x float64) int {
	if len(a.Edges) > 0 {
		return sort.Search(len(a.Edges), func(i int) bool { return a.Edges[i] > x })
	}
	return binning.Find(x, a.Low, a.High, a.Bins)
}

func sameBins(a, b interfaces.Axis) bool {
	return a.Bins == b.Bins && a.Low == b.Low && a.High == b.High && slices.Equal(a.Edges, b.Edges) && slices.Equal(a.BinLabels, b.BinLabels)
}
