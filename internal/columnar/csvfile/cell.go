package csvfile

import (
	"strconv"
	"strings"
)

type cellKind int

const (
	textCell cellKind = iota // or empty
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
		whole := strings.TrimLeft(s[:mark], "+-")
		c.mark = s[mark]
		c.doubtful = len(s)-mark == 4 && len(whole) >= 1 && len(whole) <= 3 && whole[0] != '0'
		if c.mark == ',' {
			s = s[:mark] + "." + s[mark+1:]
		}
	}
	var err error
	if c.float, err = strconv.ParseFloat(s, 64); err != nil || strings.ContainsAny(s, "xX_") {
		return cell{}
	}
	return c
}
