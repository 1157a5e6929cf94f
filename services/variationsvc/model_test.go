package variationsvc_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/athrun/athrun/core/app"
)

// graphMaker writes a random job. Two keys are varied, and some weights, partly under the same names.
type graphMaker struct {
	*rand.Rand
	lines   []string
	nodes   []string
	keys    []string // that something puts
	fills   []string
	factors []string
}

func (g *graphMaker) add(format string, args ...any) {
	g.lines = append(g.lines, fmt.Sprintf(format, args...))
}

func (g *graphMaker) some(list []string, most int) (chosen []string) {
	for range g.IntN(most + 1) {
		chosen = append(chosen, list[g.IntN(len(list))])
	}
	return chosen
}

func list(items []string) string { return "[" + strings.Join(items, ", ") + "]" }

// members makes some nodes. sure has the keys that every event has there.
func (g *graphMaker) members(sure []string, sequential bool, depth int) (members []string) {
	for range 2 + g.IntN(3) {
		name := fmt.Sprint("N", len(g.lines))
		switch kind := g.IntN(10); {
		case kind < 3 && depth < 2:
			g.add("")
			inOrder := g.IntN(4) > 0
			g.add("%s: {Members: %s, Sequential: %v, ModeOR: %v, Invert: %v, IgnoreFilterPassed: %v}",
				name, list(g.members(slices.Clone(sure), inOrder, depth+1)), inOrder, g.IntN(4) == 0, g.IntN(6) == 0, g.IntN(6) == 0)
			members = append(members, "Sequencer/"+name)
		case kind < 5:
			g.add("%s: {X: %s, Weight: w%[1]s, Names: [%[1]s_up, b1]}", name, g.keys[g.IntN(len(g.keys))])
			members, g.factors = append(members, "Factor/"+name), append(g.factors, name)
		case kind < 6 && len(g.nodes) > 0:
			members = append(members, g.nodes[g.IntN(len(g.nodes))])
		default:
			needs := g.some(sure, 2)
			g.add("%s: {Needs: %s, May: %s, Pass: 0.%d, Cardinality: %d, Puts: [k%[1]s], Fills: [{Name: h%[1]s, X: {Bins: 10, High: 10}}]}",
				name, list(needs), list(g.some(g.keys, 1)), 5+g.IntN(5), g.IntN(3))
			members, g.keys, g.fills = append(members, "Step/"+name), append(g.keys, "k"+name), append(g.fills, "h"+name)
			if !slices.ContainsFunc(needs, func(key string) bool { return len(key) > 1 }) {
				g.nodes = append(g.nodes, name)
			}
			if sequential {
				sure = append(sure, "k"+name)
			}
		}
	}
	return members
}

// TestEachVariationEqualsAJobOfItsOwn compares, for random graphs, each variation with a job whose nominal
// has that variation's values.
func TestEachVariationEqualsAJobOfItsOwn(t *testing.T) {
	compared, differing := 0, 0
	for seed := range uint64(25) {
		g := &graphMaker{Rand: rand.New(rand.NewPCG(seed, 18)), keys: []string{"a", "b"}}
		top := g.members([]string{"a", "b"}, false, 0)
		g.add("ApplicationMgr: {EvtMax: 150, TopAlg: %s}", list(append(top, "Step/A", "Step/B", "Shift/VaryA", "Shift/VaryB", "Step/Both")))
		g.add("A: {Puts: [a]}\nB: {Puts: [b]}\nVaryA: {X: a, Names: [a1, ab]}\nVaryB: {X: b, Names: [b1, ab]}")
		g.add("Both: {Needs: [a, b], Fills: [{Name: both, X: {Bins: 10, High: 10}}]}\nHistogramSvc: {File: ''}")
		g.add("AvalancheSchedulerSvc: {ThreadPoolSize: %d}\nEventLoopMgr: {MaxFailedEvents: 0}", 1+seed%3)
		j := newJob(t, strings.Join(g.lines, "\n"))
		all := j.try()
		if err := all.err; err != nil {
			if !strings.Contains(err.Error(), "stalled") && (!errors.Is(err, app.ErrRefused) || !strings.Contains(err.Error(), "changes no histogram")) {
				t.Errorf("seed %d: %v", seed, err)
			}
			continue
		}
		alone := map[string][]string{"": nil, "a1": {"A.Add=1"}, "ab": {"A.Add=2", "B.Add=2"}, "b1": {"B.Add=1"}}
		for _, name := range g.factors {
			alone["b1"] = append(alone["b1"], name+".Add=2")
		}
		for _, name := range g.factors[:min(len(g.factors), 1)] {
			alone[name+"_up"] = []string{name + ".Add=1"}
		}
		for variation, settings := range alone {
			own := j.run(append(settings, "VariationSvc.Run=[]")...)
			for _, name := range append(g.fills, "both") {
				got, varied := all.Histograms[name+"_"+variation]
				if !varied {
					got = all.Histograms[name]
				}
				if want := own.Histograms[name]; !reflect.DeepEqual(got, want) {
					t.Errorf("seed %d, %s in %q:\n got %v\nwant %v\n%s", seed, name, variation, got, want, strings.Join(g.lines, "\n"))
					return
				}
				compared++
				if !reflect.DeepEqual(got, all.Histograms[name]) {
					differing++
				}
			}
			if variation == "" && (!reflect.DeepEqual(all.Accumulators, own.Accumulators) || !reflect.DeepEqual(all.CutFlows, own.CutFlows)) {
				t.Errorf("seed %d: variations have changed the counters or the cut flow", seed)
			}
		}
	}
	if compared < 300 || differing < 100 {
		t.Errorf("only %d histograms were compared, of which %d differ from their nominal", compared, differing)
	}
}
