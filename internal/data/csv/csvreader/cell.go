package csvreader

import (
	"math"
	"strconv"
	"strings"
)

type cellKind int

const (
	textCell cellKind = iota
	emptyCell
	boolCell
	intCell  // fits an int64
	uintCell // fits only a uint64
	floatCell
)

// A cell is one parsed value.
type cell struct {
	kind  cellKind
	bits  uint64 // of an integer or boolean
	float float64
	// mark is the decimal mark, if there is one. It is doubtful if it could also
	// set off thousands, as in 1,234.
	mark     byte
	doubtful bool
}

// parseCell takes a lone point or comma for the decimal mark.
func parseCell(s string) cell {
	if c, ok := parsePlain(s); ok {
		return c
	}
	return parseAny(s)
}

// parsePlain takes the usual cell in one pass: a sign, and up to 15 digits with
// perhaps a mark among them. The digits and the power of ten are then both exact
// in a float64, so their quotient is correctly rounded.
func parsePlain(s string) (c cell, ok bool) {
	digits := strings.TrimPrefix(s, "-")
	if len(digits) == 0 || len(digits) > 15 {
		return c, false
	}
	whole := -1 // digits before the mark
	for i := range len(digits) {
		if d := digits[i]; d-'0' <= 9 {
			c.bits = 10*c.bits + uint64(d-'0')
		} else if (d == '.' || d == ',') && whole < 0 && i > 0 {
			whole, c.mark = i, d
		} else {
			return c, false
		}
	}
	c.kind, c.float = intCell, float64(c.bits)
	if whole >= 0 {
		c.kind, c.bits, c.float = floatCell, 0, c.float/math.Pow10(len(digits)-whole-1)
		c.doubtful = mayGroup(digits[:whole], digits[whole+1:])
	}
	if len(digits) < len(s) && (c.bits != 0 || whole >= 0) {
		c.bits, c.float = -c.bits, -c.float
	}
	return c, true
}

// mayGroup reports whether a mark between two strings of digits could be setting
// off thousands.
func mayGroup(before, after string) bool {
	return len(after) == 3 && len(before) >= 1 && len(before) <= 3 && before[0] != '0'
}

func parseAny(s string) cell {
	if s == "" {
		return cell{kind: emptyCell}
	}
	if len(s) == 1 && s[0]-'0' > 9 {
		return cell{} // a common label, and strconv's errors are costly
	}
	if rest, ok := strings.CutPrefix(s, "−"); ok { // the typographic minus
		s = "-" + rest
	}
	mark := strings.IndexAny(s, ".,")
	if mark < 0 {
		if i, err := strconv.ParseInt(s, 10, 64); err == nil {
			return cell{kind: intCell, bits: uint64(i), float: float64(i)}
		}
		if u, err := strconv.ParseUint(s, 10, 64); err == nil {
			return cell{kind: uintCell, bits: u, float: float64(u)}
		}
		if strings.EqualFold(s, "true") {
			return cell{kind: boolCell, bits: 1}
		}
		if strings.EqualFold(s, "false") {
			return cell{kind: boolCell}
		}
	}
	c := cell{kind: floatCell}
	if mark >= 0 {
		c.mark, c.doubtful = s[mark], mayGroup(strings.TrimLeft(s[:mark], "+-"), s[mark+1:])
		if c.mark == ',' {
			s = s[:mark] + "." + s[mark+1:]
		}
	}
	var err error
	c.float, err = strconv.ParseFloat(s, 64)
	if err != nil || strings.ContainsAny(s, "xX_") {
		return cell{}
	}
	return c
}
