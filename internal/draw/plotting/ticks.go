package plotting

import (
	"math"
	"strconv"
)

// Tick is a mark along an axis. A minor one has no label.
type Tick struct {
	Value float64
	Label string
}

// Ticks marks round numbers, with labels at most so many steps apart from end to end. gonum's own choice gives an
// axis as few as three labels, and often odd ones such as 10, 60 and 110.
func (s Scale) Ticks(steps int) []Tick {
	if s.Log {
		return s.decadeTicks(steps)
	}
	most := float64(steps)
	decade := math.Pow10(int(math.Floor(math.Log10((s.High - s.Low) / most))))
	step, parts := 10*decade, 5.0
	if span := s.High - s.Low; span <= most*2*decade {
		step, parts = 2*decade, 4
	} else if span <= most*5*decade {
		step = 5 * decade
	}
	var ticks []Tick
	minor := step / parts
	first := math.Ceil(s.Low/minor - 1e-9)
	for i := range 6 * steps {
		n := first + float64(i)
		if !(n*minor <= s.High+minor*1e-9) {
			break
		}
		tick := Tick{Value: min(max(n*minor, s.Low), s.High)}
		if math.Mod(n, parts) == 0 {
			tick.Label = tickLabel(n * minor)
		}
		ticks = append(ticks, tick)
	}
	return ticks
}

func (s Scale) decadeTicks(steps int) []Tick {
	first, last := int(math.Floor(math.Log10(s.Low))), int(math.Ceil(math.Log10(s.High)))
	every := 1 + (last-first)/(steps+3)
	var ticks []Tick
	for power := first; power <= last; power += every {
		for digit := 1; digit <= 9 && (digit == 1 || every == 1); digit++ {
			tick := Tick{Value: float64(digit) * math.Pow10(power)}
			if digit == 1 || last-first <= 2 && (digit == 2 || digit == 5) {
				tick.Label = tickLabel(tick.Value)
				if power < -2 || power > 1 && last > 4 {
					tick.Label = strconv.FormatFloat(tick.Value, 'e', 0, 64)
				}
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
