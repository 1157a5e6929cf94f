// Package plotting holds what the PNG plots and the HTML report draw alike: scales, their ticks, the
// colours of a heat map, and the figures that go with a histogram.
package plotting

import (
	"image/color"
	"math"
)

// Scale maps the values from low to high onto 0 to 1.
type Scale struct {
	Low, High float64
	Log       bool
}

// Position is clamped to that range.
func (s Scale) Position(x float64) float64 {
	t := (x - s.Low) / (s.High - s.Low)
	if s.Log {
		t = (math.Log(x) - math.Log(s.Low)) / (math.Log(s.High) - math.Log(s.Low))
	}
	if !(t > 0) {
		return 0
	}
	return min(t, 1)
}

// ContentScale spans the finite values, with a margin as a fraction of the span.
func ContentScale(values []float64, log bool, margin float64) Scale {
	const largest = 1e300 // so that the span is finite too
	low, high, leastPositive := 0.0, 0.0, math.Inf(1)
	for _, x := range values {
		if math.Abs(x) < largest {
			low, high = min(low, x), max(high, x)
			if x > 1/largest {
				leastPositive = min(leastPositive, x)
			}
		}
	}
	if log && leastPositive <= high {
		return Scale{leastPositive / 2, high * (1 + 10*margin), true}
	}
	if high-low < 1/largest {
		return Scale{0, 1, false}
	}
	span := high - low
	if low < 0 {
		low -= margin * span
	}
	return Scale{low, high + margin*span, false}
}

// heatLevels is few enough to share a palette with a plot's other colours.
const heatLevels = 190

// Heat runs from dark blue through green to yellow. It grows steadily lighter, so it also reads in grey.
func Heat(t float64) color.RGBA {
	stops := [...][3]float64{{45, 20, 95}, {50, 90, 145}, {30, 150, 140}, {105, 200, 95}, {250, 230, 50}}
	t = float64(int(t*(heatLevels-1))) / (heatLevels - 1) * float64(len(stops)-1)
	i := min(int(t), len(stops)-2)
	mix := func(c int) uint8 { return uint8(stops[i][c] + (stops[i+1][c]-stops[i][c])*(t-float64(i))) }
	return color.RGBA{mix(0), mix(1), mix(2), 0xFF}
}
