package report

import (
	"strings"

	"github.com/athrun/athrun/interfaces"
)

// yields is the weighted cut flows, side by side.
type yields struct {
	Processes []string
	Rows      []yieldRow
}

type yieldRow struct {
	Name  string
	Depth int
	// Steps is by process, and nil where the process does not run the algorithm.
	Steps []*interfaces.CutFlowStep
}

// yieldsOf follows the order of the job's cut flow. It returns nil if there are no flows.
func yieldsOf(order []cutRow, flows []interfaces.CutFlow) *yields {
	if len(flows) == 0 {
		return nil
	}
	y, steps := new(yields), map[string][]*interfaces.CutFlowStep{}
	for i, flow := range flows {
		y.Processes = append(y.Processes, strings.TrimSpace(flow.Process+" "+flow.Variation))
		for _, step := range flow.Steps {
			if steps[step.Name] == nil {
				steps[step.Name] = make([]*interfaces.CutFlowStep, len(flows))
			}
			steps[step.Name][i] = &step
		}
	}
	for _, row := range append([]cutRow{{Name: flows[0].Steps[0].Name}}, order...) {
		if steps[row.Name] != nil {
			y.Rows = append(y.Rows, yieldRow{row.Name, row.Depth, steps[row.Name]})
			delete(steps, row.Name)
		}
	}
	return y
}
