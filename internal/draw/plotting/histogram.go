package plotting

import (
	"fmt"
	"math"
	"slices"
	"sort"
	"strconv"

	"github.com/athrun/athrun/interfaces"
)

// Figures gives what the bins do not show.
func Figures(h interfaces.HistogramContents) []string {
	width := h.Axes[0].Bins + 2
	var inside, outside, under, over float64
	for cell, w := range h.SumW {
		switch column := cell % width; {
		case len(h.Axes) == 2 && (column == 0 || column == width-1 || cell < width || cell >= len(h.SumW)-width):
			outside += w
		case column == 0:
			under += w
		case column == width-1:
			over += w
		default:
			inside += w
		}
	}
	figures := []string{fmt.Sprintf("entries %d", h.Entries)}
	if len(h.Axes) == 2 {
		return append(figures, "outside the axes "+number(outside))
	}
	if inside != 0 {
		mean := h.SumWX / inside
		figures = append(figures, fmt.Sprintf("mean %.4g", mean), fmt.Sprintf("std dev %.4g", math.Sqrt(max(0, h.SumWX2/inside-mean*mean))))
	}
	return append(figures, "underflow "+number(under), "overflow "+number(over))
}

func number(x float64) string {
	if x == math.Trunc(x) && math.Abs(x) < 1e15 {
		return strconv.FormatInt(int64(x), 10)
	}
	return strconv.FormatFloat(x, 'g', 5, 64)
}

// ContentLabel says what the bins hold.
func ContentLabel(h interfaces.HistogramContents) string {
	if slices.Equal(h.SumW, h.SumW2) {
		return "Entries per bin"
	}
	return "Sum of weights per bin"
}

// Span is the bins from First up to End, counted from 1 as cells are.
type Span struct{ First, End int }

// PixelBins gives each of n pixels along an axis the bins that it shows, at least one. No bin
// is left out, so a narrow peak stays visible.
func PixelBins(a interfaces.Axis, n int) []Span {
	binAt := func(pixel int) int {
		if len(a.Edges) == 0 {
			return 1 + pixel*a.Bins/n
		}
		x := a.Low + (a.High-a.Low)*(float64(pixel)/float64(n))
		return sort.Search(len(a.Edges), func(i int) bool { return a.Edges[i] > x })
	}
	spans := make([]Span, n)
	for i := range spans {
		first := min(binAt(i), a.Bins)
		spans[i] = Span{first, max(first+1, binAt(i+1))}
	}
	spans[n-1].End = a.Bins + 1
	return spans
}

// Strongest returns, of some cells of a two-dimensional histogram, the content farthest from zero.
func Strongest(h interfaces.HistogramContents, columns, rows Span) (strongest float64) {
	width := h.Axes[0].Bins + 2
	for row := rows.First; row < rows.End; row++ {
		for _, w := range h.SumW[row*width+columns.First : row*width+columns.End] {
			if math.Abs(w) > math.Abs(strongest) {
				strongest = w
			}
		}
	}
	return strongest
}
