package variations

import (
	"fmt"
	"slices"
	"strings"

	"github.com/athrun/athrun/internal/analysis"
)

// Family is the variations that the same handles declare, and that so do the same to a job.
type Family struct {
	Names   []string
	Sources []*analysis.Source
	// Again lists the algorithms that they may run again.
	Again []int
}

// Families sorts the variations that a job runs. The table may be nil.
func Families(t *analysis.Table) (families []*Family) {
	if t == nil {
		return nil
	}
	for number, v := range t.Variations[1:] {
		sources := slices.DeleteFunc(slices.Clone(t.Sources), func(s *analysis.Source) bool { return s.Own[number+1] < 0 })
		at := slices.IndexFunc(families, func(f *Family) bool { return slices.Equal(f.Sources, sources) })
		if at < 0 {
			at, families = len(families), append(families, &Family{Sources: sources, Again: runsAgain(t, v.Scope)})
		}
		families[at].Names = append(families[at].Names, v.Name)
	}
	return families
}

func runsAgain(t *analysis.Table, scope *analysis.Scope) (nodes []int) {
	if scope == nil {
		return nil
	}
	for node, touched := range scope.Touched {
		if touched && !t.Nodes[node].OnlyVaries && !t.Graph.Nodes[node].OnDemand {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// Describe says in lines of text what a job does for each sample and variation, and what weighs each
// histogram. The table may be nil.
func Describe(t *analysis.Table) (lines []string) {
	if t == nil {
		return nil
	}
	names := func(nodes []int) string {
		var list []string
		for _, node := range nodes {
			list = append(list, t.Graph.Nodes[node].Name)
		}
		return strings.Join(list, ", ")
	}
	for _, sample := range t.Samples {
		if sample.Name == "" {
			continue
		}
		line := fmt.Sprintf("The sample %s has %d variation(s)", sample.Name, len(sample.Varied))
		if sample.Variation != "" {
			line = fmt.Sprintf("The sample %s is the variation %s of %s", sample.Name, sample.Variation, sample.Process)
		}
		if absent := absentFrom(sample); len(absent) > 0 {
			line += ", and does not run " + names(absent)
		}
		lines = append(lines, line)
	}
	for _, f := range Families(t) {
		lines = append(lines, "Variations: "+strings.Join(f.Names, ", "))
		for _, source := range f.Sources {
			if source.Weighs {
				lines = append(lines, fmt.Sprintf("  %s varies its weight factor", source.Path))
			} else {
				lines = append(lines, fmt.Sprintf("  %s varies %q", source.Path, t.Graph.Keys[source.Key].Name))
			}
		}
		if len(f.Again) > 0 {
			lines = append(lines, "  They run again: "+names(f.Again))
		}
	}
	for _, h := range t.Splits {
		lines = append(lines, fmt.Sprintf("The histogram %s is weighed by %s", h.Name(), describeFactors(t, h.Owner())))
	}
	return lines
}

func absentFrom(sample *analysis.Sample) (nodes []int) {
	for node, has := range sample.Has {
		if !has {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

func describeFactors(t *analysis.Table, node int) string {
	var factors []string
	if t.HasSamples() {
		factors = append(factors, "the sample's weight")
	}
	if node < 0 {
		return strings.Join(append(factors, "the factors of the algorithm that fills it"), " × ")
	}
	for _, source := range t.Nodes[node].Factors {
		factors = append(factors, source.Path)
	}
	if len(factors) == 0 {
		return "nothing"
	}
	return strings.Join(factors, " × ")
}
