package avalancheschedulersvc

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// stall explains an event or view in which nothing can run although TopAlg has not decided.
func (f *flow) stall() error {
	const most = 10
	var lines []string
	for i := range f.program.nodes {
		n := &f.program.nodes[i]
		if n.Sequence == nil && f.cells[i].status&(reached|decided) == reached {
			for _, key := range f.missing(int32(i)) {
				lines = append(lines, fmt.Sprintf("%s waits for %q, but %s", n.Name, f.program.graph.Keys[key].Name, f.whyNoProducer(key)))
			}
		}
	}
	// Those whose producer only waits for input too are the symptom, so they come last.
	slices.SortStableFunc(lines, func(a, b string) int { return strings.Count(a, waitsForInput) - strings.Count(b, waitsForInput) })
	if len(lines) > most {
		lines = append(lines[:most], fmt.Sprintf("and %d more", len(lines)-most))
	}
	what := "the event"
	if f.store.Parent != nil {
		what = f.store.ViewName()
	}
	return errors.New(what + " has stalled: " + strings.Join(lines, "; "))
}

const waitsForInput = "is itself waiting for input"

// missing lists the keys that hold an algorithm back.
func (f *flow) missing(i int32) (keys []int) {
	for _, in := range f.program.nodes[i].Inputs {
		producers := f.program.graph.Keys[in.Key].Producers
		ran := slices.ContainsFunc(producers, func(p int) bool { return f.cells[p].status&decided != 0 })
		pending := slices.ContainsFunc(producers, func(p int) bool { return f.cells[p].status&decided == 0 && f.cells[p].paths > 0 })
		if len(producers) > 0 && !f.store.IsPut(f.program.cellOf(in.Key)) && (pending || !ran && !in.Optional) {
			keys = append(keys, in.Key)
		}
	}
	return keys
}

func (f *flow) whyNoProducer(key int) string {
	var reasons []string
	for _, p := range f.program.graph.Keys[key].Producers {
		reason := waitsForInput
		status := f.cells[p].status
		if status&decided != 0 {
			reason = "did not put it"
		} else if status&reached == 0 {
			reason = f.whyUnreached(int32(p))
		}
		reasons = append(reasons, fmt.Sprintf("its producer %s %s", f.program.nodes[p].Name, reason))
	}
	return strings.Join(reasons, " and ")
}

// whyUnreached names the first sequence above the node that has not got as far as it.
func (f *flow) whyUnreached(i int32) string {
	for {
		parent := f.program.nodes[i].parents[0]
		c, sequence := f.cells[parent], &f.program.nodes[parent]
		member := func(at int32) string { return f.program.nodes[sequence.Sequence.Members[at]].Name }
		switch {
		case c.status&reached == 0:
			i = parent
		case c.status&decided != 0:
			return fmt.Sprintf("was skipped, as the decision of %s ended the sequence %s", member(c.need-1), sequence.Name)
		default:
			return fmt.Sprintf("comes after %s in the sequence %s", member(c.need), sequence.Name)
		}
	}
}
