package histogramsvc

import (
	"math"
	"strconv"

	"gonum.org/v1/plot"
)

// ticks marks round numbers. gonum's own choice gives an axis as few as three labels, and often
// odd ones such as 10, 60 and 110.
func (s scale) ticks() []plot.Tick {
	if s.log {
		return s.decadeTicks()
	}
	const most = 9
	decade := math.Pow10(int(math.Floor(math.Log10((s.high - s.low) / most))))
	step, parts := 10*decade, 5.0
	if span := s.high - s.low; span <= most*2*decade {
		step, parts = 2*decade, 4
	} else if span <= most*5*decade {
		step = 5 * decade
	}
	var ticks []plot.Tick
	minor := step / parts
	first := math.Ceil(s.low/minor - 1e-9)
	for i := range 6 * most {
		n := first + float64(i)
		if !(n*minor <= s.high+minor*1e-9) {
			break
		}
		tick := plot.Tick{Value: min(max(n*minor, s.low), s.high)}
		if math.Mod(n, parts) == 0 {
			tick.Label = tickLabel(n * minor)
		}
		ticks = append(ticks, tick)
	}
	return ticks
}

func (s scale) decadeTicks() []plot.Tick {
	first, last := int(math.Floor(math.Log10(s.low))), int(math.Ceil(math.Log10(s.high)))
	every := 1 + (last-first)/12
	var ticks []plot.Tick
	for power := first; power <= last; power += every {
		for digit := 1; digit <= 9 && (digit == 1 || every == 1); digit++ {
			tick := plot.Tick{Value: float64(digit) * math.Pow10(power)}
			if digit == 1 || last-first <= 2 && (digit == 2 || digit == 5) {
				tick.Label = tickLabel(tick.Value)
			}
			if s.low <= tick.Value && tick.Value <= s.high {
				ticks = append(ticks, tick)
			}
		}
	}
	return ticks
}

// tickLabel drops the rounding error of a multiple of the step.
func tickLabel(x float64) string {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 12, 64), 64)
	if x == 0 {
		return "0"
	}
	return strconv.FormatFloat(x, 'g', -1, 64)
}
