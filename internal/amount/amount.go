// Package amount writes counts, times and sizes for people to read.
package amount

import (
	"fmt"
	"math"
	"strconv"
	"time"
)

// Count groups a number's digits: 1,234,567.
func Count(n int64) string {
	text := strconv.FormatInt(n, 10)
	for at := len(text) - 3; at > 0 && text[at-1] != '-'; at -= 3 {
		text = text[:at] + "," + text[at:]
	}
	return text
}

// Figure gives three significant digits, and no exponent between a thousandth and a million.
func Figure(x float64) string {
	switch size := math.Abs(x); {
	case x == 0:
		return "0"
	case !(size >= 1e-3 && size < 1e6):
		return strconv.FormatFloat(x, 'g', 3, 64)
	case size >= 99.95:
		return Count(int64(math.Round(x)))
	default:
		return strconv.FormatFloat(x, 'f', 2-int(math.Floor(math.Log10(size*1.0005))), 64)
	}
}

// scaled divides by a thousand until the number is below that, and adds the unit reached.
func scaled(x float64, units ...string) string {
	for len(units) > 1 && math.Abs(x) >= 999.5 {
		x, units = x/1000, units[1:]
	}
	return Figure(x) + units[0]
}

// Rate writes 0.25, 950 or 12.5k.
func Rate(x float64) string { return scaled(x, "", "k", "M", "G") }

// PlainRate writes 0.250, 950 or 12500, which a script can read from a log too.
func PlainRate(x float64) string {
	if x < 100 {
		return Figure(x)
	}
	return strconv.FormatFloat(x, 'f', 0, 64)
}

// Bytes writes 12.5 MB.
func Bytes(n int64) string {
	if n < 1000 {
		return Count(n) + " B"
	}
	return scaled(float64(n), " B", " kB", " MB", " GB", " TB", " PB")
}

// Seconds writes 12.5 µs or 3.00 s.
func Seconds(s float64) string {
	if s == 0 {
		return "0"
	}
	return scaled(s*1e9, " ns", " µs", " ms", " s")
}

// Clock writes a longer time to two units: 45s, 3m05s, 2h10m, 3d04h.
func Clock(d time.Duration) string {
	switch s := int64(d.Round(time.Second) / time.Second); {
	case s < 60:
		return fmt.Sprintf("%ds", s)
	case s < 3600:
		return fmt.Sprintf("%dm%02ds", s/60, s%60)
	case s < 86400:
		return fmt.Sprintf("%dh%02dm", s/3600, s%3600/60)
	default:
		return fmt.Sprintf("%dd%02dh", s/86400, s%86400/3600)
	}
}

// Percent writes a part of a whole, and never rounds to none or all of it.
func Percent(part, whole float64) string {
	switch share := 100 * part / whole; {
	case whole == 0:
		return "–"
	case share == 0 || share == 100:
		return fmt.Sprintf("%.0f%%", share)
	case share < 0.01:
		return "<0.01%"
	case share > 99.9 && share < 100:
		return ">99.9%"
	case share < 1:
		return fmt.Sprintf("%.2f%%", share)
	default:
		return fmt.Sprintf("%.1f%%", share)
	}
}
