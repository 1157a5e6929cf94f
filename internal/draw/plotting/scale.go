package plotting

import "math"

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

// largest bounds the values that a scale takes in, so that its span is finite too.
const largest = 1e300

// ContentScale spans the finite values, with a margin as a fraction of the span.
func ContentScale(values []float64, log bool, margin float64) Scale {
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

// rangeScale is ContentScale for values such as means, whose scale need not reach zero.
func rangeScale(values []float64, log bool, margin float64) Scale {
	low, high := math.Inf(1), math.Inf(-1)
	for _, x := range values {
		if math.Abs(x) < largest {
			low, high = min(low, x), max(high, x)
		}
	}
	if span := high - low; !log && span > 1e-9*math.Abs(high)+1/largest {
		return Scale{Low: low - margin*span, High: high + margin*span}
	}
	return ContentScale(values, log, margin)
}

// headroomScale is ContentScale with a share at its top left free. If logarithmic, it shows at most seven decades of values.
func headroomScale(values []float64, log bool, free float64) Scale {
	s := ContentScale(values, log, 0)
	if !s.Log {
		const negligible = 0.03 // negative weights leave a few bins just below zero
		if -s.Low < negligible*s.High {
			s.Low = 0
		}
		return Scale{Low: s.Low, High: s.Low + (s.High-s.Low)/(1-free)}
	}
	s.Low = max(s.Low, s.High*1e-7)
	s.High = min(s.Low*math.Pow(s.High/s.Low, 1/(1-free)), 1e3*largest)
	return s
}
