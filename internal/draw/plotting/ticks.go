package plotting

import (
	"math"
	"strconv"

	"gonum.org/v1/plot"
)

// Ticks marks round numbers. gonum's own choice gives an axis as few as three labels, and often
// odd ones such as 10, 60 and 110.
func (s Scale) Ticks() []plot.Tick {
	if s.Log {
		return s.decadeTicks()
	}
	const most = 9
	decade := math.Pow10(int(math.Floor(math.Log10((s.High - s.Low) / most))))
	step, parts := 10*decade, 5.0
	if span := s.High - s.Low; span <= most*2*decade {
		step, parts = 2*decade, 4
	} else if span <= most*5*decade {
		step = 5 * decade
	}
	var ticks []plot.Tick
	minor := step / parts
	first := math.Ceil(s.Low/minor - 1e-9)
	for i := range 6 * most {
		n := first + float64(i)
		if !(n*minor <= s.High+minor*1e-9) {
			break
		}
		tick := plot.Tick{Value: min(max(n*minor, s.Low), s.High)}
		if math.Mod(n, parts) == 0 {
			tick.Label = tickLabel(n * minor)
		}
		ticks = append(ticks, tick)
	}
	return ticks
}

func (s Scale) decadeTicks() []plot.Tick {
	first, last := int(math.Floor(math.Log10(s.Low))), int(math.Ceil(math.Log10(s.High)))
	every := 1 + (last-first)/12
	var ticks []plot.Tick
	for power := first; power <= last; power += every {
		for digit := 1; digit <= 9 && (digit == 1 || every == 1); digit++ {
			tick := plot.Tick{Value: float64(digit) * math.Pow10(power)}
			if digit == 1 || last-first <= 2 && (digit == 2 || digit == 5) {
				tick.Label = tickLabel(tick.Value)
			}
			if s.Low <= tick.Value && tick.Value <= s.High {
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
