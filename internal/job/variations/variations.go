// Package variations works out, from a connected plan, what a job does for each sample and variation: which
// algorithms a sample has, what a variation runs again, and which factors weigh a fill. It refuses a variation
// that is wired so that it would be wrong. The result is the table that package analysis follows.
package variations

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/analysis"
	"github.com/athrun/athrun/internal/job/plan"
	"github.com/athrun/athrun/internal/suggest"
)

// MaxVariations is the most that a job's handles may declare.
const MaxVariations = 10_000

// Options are what the job's services say.
type Options struct {
	// Samples are in the order of their names.
	Samples    []interfaces.Sample
	Luminosity float64
	// Run has globs of the variations to run, and Limits the samples to which some are limited.
	Run    []string
	Limits map[string][]string
}

// builder fills in a table. The plan's nodes are the graph's, in the same order.
type builder struct {
	Options
	plan  *plan.Plan
	graph *interfaces.Graph
	table *analysis.Table
	errs  []error
}

// Build returns nil for a job without samples, weights or variations. Otherwise it connects their handles.
// After an error the table is of no use.
func Build(p *plan.Plan, graph *interfaces.Graph, options Options) (*analysis.Table, []error) {
	b := &builder{Options: options, plan: p, graph: graph}
	b.table = &analysis.Table{Graph: graph, Luminosity: options.Luminosity, Nodes: make([]analysis.Node, len(graph.Nodes))}
	b.findSources()
	b.checkChoice()
	if len(b.table.Sources) == 0 && len(options.Samples) == 0 || len(b.errs) > 0 {
		return nil, b.errs
	}
	b.describeNodes()
	b.listVariations()
	b.listSamples()
	b.findScopes()
	b.findFactors()
	return b.table, b.errs
}

func (b *builder) blame(node int, format string, args ...any) {
	b.errs = append(b.errs, b.plan.Nodes[node].Blame(fmt.Errorf(format, args...))...)
}

var nameSyntax = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.+-]{0,99}$`)

// CheckName refuses what cannot name a sample, process or variation. These become parts of the names of
// files, histograms and columns.
func CheckName(what, name string) error {
	if nameSyntax.MatchString(name) {
		return nil
	}
	return fmt.Errorf("%.120q cannot name a %s; use up to 100 letters, digits and the signs _ . + -, and begin with none of the last three", name, what)
}

// findSources makes a source for each handle that varies or weighs. The clones of an algorithm share theirs.
func (b *builder) findSources() {
	byPath, declared := map[string]*analysis.Source{}, 0
	for node, n := range b.plan.Nodes {
		for _, binding := range slices.Concat(n.Bindings, n.OwnVariations) {
			handle := binding.Handle.Variations
			if handle == nil {
				continue
			}
			source := byPath[binding.Path]
			if source == nil {
				source = b.newSource(node, binding)
				byPath[binding.Path] = source
				declared += len(source.Names)
			}
			if source.Node != node {
				b.blame(node, "%s is in a tool that %s also uses; only an algorithm or its private tool can vary or weigh", source.Path, b.graph.Nodes[source.Node].Name)
			} else if !slices.Equal(handle.Names, source.Names) {
				b.blame(node, "its clones declare different variations for %s", source.Path)
			}
			handle.Source = source
		}
	}
	if declared > MaxVariations {
		b.errs = append(b.errs, fmt.Errorf("the job's algorithms declare %d variations, and the limit is %d", declared, MaxVariations))
	}
}

func (b *builder) newSource(node int, binding plan.Binding) *analysis.Source {
	handle := binding.Handle
	source := &analysis.Source{
		Table: b.table, Index: len(b.table.Sources), Path: binding.Path, Node: node,
		Key: handle.Cell - 1, Weighs: handle.Variations.Weighs, Names: handle.Variations.Names,
	}
	b.table.Sources = append(b.table.Sources, source)
	seen := map[string]bool{}
	for _, name := range source.Names {
		if err := CheckName("variation", name); err != nil {
			b.blame(node, "%w", err)
		} else if seen[name] {
			b.blame(node, "%s declares the variation %s twice", source.Path, name)
		}
		seen[name] = true
	}
	key := b.graph.Keys[source.Key]
	if source.Weighs {
		if other := key.Producers[0]; len(key.Producers) > 1 {
			if other == node {
				other = key.Producers[1]
			}
			b.blame(node, "%s puts its factor under the key %q, as does %s; give one of them another key", source.Path, key.Name, b.graph.Nodes[other].Name)
		}
		return source
	}
	if len(key.Producers) > 0 && b.graph.Nodes[key.Producers[0]].OnDemand {
		b.blame(node, "%s varies the condition %q, which many events share; vary a product that is made from it", source.Path, key.Name)
	}
	if err := errors.Join(b.matchType(source, handle.Type), b.deriveColumns(source)); err != nil {
		b.blame(node, "%w", err)
	}
	return source
}

// checkChoice refuses a glob of VariationSvc that matches no variation.
func (b *builder) checkChoice() {
	var names []string
	for _, source := range b.table.Sources {
		names = append(names, source.Names...)
	}
	for _, pattern := range slices.Concat(b.Run, slices.Sorted(maps.Keys(b.Limits))) {
		if pattern != "*" && !slices.ContainsFunc(names, func(name string) bool { return matches(pattern, name) }) {
			hint := cmp.Or(suggest.Nearest(pattern, names), "; athrun check lists the variations")
			b.errs = append(b.errs, fmt.Errorf("VariationSvc: %q matches no variation that an algorithm declares%s", pattern, hint))
		}
	}
}

// matches is false for a malformed pattern, which is then refused as one that matches nothing.
func matches(pattern, name string) bool {
	ok, _ := path.Match(pattern, name)
	return ok
}

func (b *builder) describeNodes() {
	sources, factors := make([]int, len(b.graph.Nodes)), make([][]int, len(b.graph.Nodes))
	for _, source := range b.table.Sources {
		sources[source.Node]++
		if source.Weighs {
			factors[source.Node] = append(factors[source.Node], source.Key)
		}
	}
	for i, n := range b.graph.Nodes {
		node := &b.table.Nodes[i]
		node.Auxiliary = sources[i] > 0 && len(n.Outputs) == len(factors[i]) && !b.plan.Nodes[i].Accumulates
		node.OnlyVaries = node.Auxiliary && factors[i] == nil
		node.Rival = slices.ContainsFunc(n.Outputs, func(key int) bool { return len(b.graph.Keys[key].Producers) > 1 })
		node.InViews = inViewsOf(b.graph, i)
		if factors[i] != nil {
			b.graph.Nodes[i].Instances = nil
			for _, instance := range n.Instances {
				b.graph.Nodes[i].Instances = append(b.graph.Nodes[i].Instances, &analysis.Weighing{IAlgorithm: instance, Keys: factors[i]})
			}
		}
	}
}

// inViewsOf lists the nodes that run in a node's views, at any depth.
func inViewsOf(graph *interfaces.Graph, maker int) (nodes []int) {
	if views := graph.Nodes[maker].Views; views != nil {
		for _, node := range views.Nodes {
			nodes = append(append(nodes, node), inViewsOf(graph, node)...)
		}
	}
	return nodes
}

// listVariations numbers the variations that the job runs. Those that vary the same keys come together, and
// otherwise they keep the order of their declaration.
func (b *builder) listVariations() {
	byName := map[string]*analysis.Variation{}
	var list []*analysis.Variation
	for _, source := range b.table.Sources {
		for _, name := range source.Names {
			if !slices.ContainsFunc(b.Run, func(pattern string) bool { return matches(pattern, name) }) {
				continue
			}
			if byName[name] == nil {
				byName[name] = &analysis.Variation{Name: name}
				list = append(list, byName[name])
			}
			if !source.Weighs {
				byName[name].Products = append(byName[name].Products, source)
			}
		}
	}
	slices.SortStableFunc(list, func(x, y *analysis.Variation) int {
		return slices.CompareFunc(x.Products, y.Products, func(p, q *analysis.Source) int { return p.Index - q.Index })
	})
	b.table.Variations = append([]*analysis.Variation{{}}, list...)
	numbers := map[string]int32{}
	for number, v := range b.table.Variations {
		numbers[v.Name] = int32(number)
	}
	for _, source := range b.table.Sources {
		source.Own = slices.Repeat([]int32{-1}, len(b.table.Variations))
		for own, name := range source.Names {
			source.Global = append(source.Global, numbers[name])
			if numbers[name] != analysis.Nominal {
				source.Own[numbers[name]] = int32(own)
			}
		}
	}
}

// CheckUse refuses a variation that changes no histogram, in a job that has histograms and no stream. It
// needs the table's splits.
func CheckUse(t *analysis.Table, hasStream bool) (errs []error) {
	if len(t.Splits) == 0 || hasStream {
		return nil
	}
	for _, source := range t.Sources {
		for _, variation := range source.Global {
			used := slices.ContainsFunc(t.Splits, func(h *analysis.Split) bool { return h.Affected(int(variation)) })
			if !used {
				errs = append(errs, fmt.Errorf("%s: the variation %s changes no histogram; %s", source.Path, t.Variations[variation].Name, adviceOnUse(t, source)))
				break
			}
		}
	}
	return errs
}

func adviceOnUse(t *analysis.Table, source *analysis.Source) string {
	const orElse = ", or leave the variation out of VariationSvc.Run"
	if source.Weighs {
		return fmt.Sprintf("put %s before the algorithms that fill, in their sequence%s", t.Graph.Nodes[source.Node].Name, orElse)
	}
	return fmt.Sprintf("have a cut or a fill depend on %q%s", t.Graph.Keys[source.Key].Name, orElse)
}
