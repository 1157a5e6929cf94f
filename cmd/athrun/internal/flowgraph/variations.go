package flowgraph

import (
	"fmt"
	"slices"

	"github.com/athrun/athrun/internal/job/variations"
)

// addVariations draws each family of variations between the algorithms that declare it and those that it runs again.
func (d *Drawing) addVariations(families []*variations.Family, shown []bool) {
	var row []int
	for i, f := range families {
		node, arrows := Input-1-i, len(d.arrows)
		var declarers []int
		for _, source := range f.Sources {
			declarers = append(declarers, source.Node)
		}
		for _, from := range slices.Compact(declarers) {
			if shown[from] {
				d.arrows = append(d.arrows, arrow{from: id(from), to: id(node), lines: []string{"varies"}, control: true})
			}
		}
		for _, to := range f.Again {
			if shown[to] {
				d.arrows = append(d.arrows, arrow{from: id(node), to: id(to), lines: []string{"runs again"}, control: true})
			}
		}
		lines := append([]string{fmt.Sprintf("%d variation(s)", len(f.Names))}, abridge(f.Names)...)
		if len(f.Again) == 0 {
			lines = append(lines, "(weights: nothing runs again)")
		}
		if len(d.arrows) > arrows {
			d.shapes, row = append(d.shapes, shape{id(node), variation, lines}), append(row, node)
		}
	}
	d.rows = append(d.rows, row)
}
