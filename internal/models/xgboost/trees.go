package xgboost

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/athrun/athrun/internal/models/program"
)

// tree has an entry for each node in most of its lists. Node 0 is the root.
type tree struct {
	Parameters struct {
		LeafSize int `json:"size_leaf_vector,string"`
	} `json:"tree_param"`
	// Left is -1 at a leaf, whose value is then in Limits.
	Left        []int32  `json:"left_children"`
	Right       []int32  `json:"right_children"`
	Features    []int32  `json:"split_indices"`
	Limits      []number `json:"split_conditions"`
	MissingLeft []number `json:"default_left"`
	// A leaf of several values has them in LeafVectors, at the place that Right gives. Files
	// without that list have them in NodeVectors.
	LeafVectors []number `json:"leaf_weights"`
	NodeVectors []number `json:"base_weights"`
	// Each of CategoryNodes sends a stretch of Categories to the right.
	CategoryNodes  []int   `json:"categories_nodes"`
	CategoryStarts []int   `json:"categories_segments"`
	CategoryCounts []int   `json:"categories_sizes"`
	Categories     []int32 `json:"categories"`
}

// forest joins the trees, each times its weight if there are any.
func (g *booster) forest(b *program.Builder, base []float32, weights []number) *program.Forest {
	n := len(g.Model.Trees)
	b.Require(n == g.Model.Parameters.Trees && n == len(g.Model.Columns) && (len(weights) == 0 || n == len(weights)), "its lists of trees differ in length")
	f := &program.Forest{Base: base}
	for i, text := range g.Model.Trees {
		b.Doing = fmt.Sprint("tree ", i)
		var t tree
		err := json.Unmarshal(text, &t)
		b.Require(err == nil, "%w", err)
		weight := float32(1)
		if len(weights) > 0 {
			weight = float32(weights[i])
		}
		t.addTo(b, f, g.Model.Columns[i], weight)
	}
	b.Doing = ""
	return f
}

func (t *tree) addTo(b *program.Builder, f *program.Forest, column int, weight float32) {
	n, width := len(t.Left), max(1, t.Parameters.LeafSize)
	b.Require(len(t.Right) == n && len(t.Features) == n && len(t.Limits) == n && len(t.MissingLeft) == n, "its lists of nodes differ in length")
	b.Require(column >= 0 && column <= len(f.Base)-width, "it adds to a column that the model does not have")
	sets := t.categorySets(b)
	var branch func(node int) program.Branch
	branch = b.Branches(n, func(node int) program.Branch {
		if t.Left[node] == -1 {
			values := floats(t.leaf(b, node, width))
			for i := range values {
				values[i] *= weight
			}
			return f.Leaf(values...)
		}
		feature, missingLeft := int(t.Features[node]), t.MissingLeft[node] != 0
		b.Require(feature >= 0, "a node tests a negative feature")
		left, right := branch(int(t.Left[node])), branch(int(t.Right[node]))
		set, categorical := sets[node]
		switch {
		case !categorical:
			return f.Split(feature, program.LessThan(float64(t.Limits[node])), missingLeft, left, right)
		case missingLeft:
			return f.Among(feature, set, right, left, left)
		}
		return f.Among(feature, set, right, left, right)
	})
	f.AddTree(branch(0), column, width)
}

func (t *tree) leaf(b *program.Builder, node, width int) []number {
	if width == 1 {
		return t.Limits[node:][:1]
	}
	vectors, place := t.NodeVectors, node
	if t.LeafVectors != nil {
		vectors, place = t.LeafVectors, int(t.Right[node])
	}
	b.Require(place >= 0 && place < len(vectors)/width, "a leaf has no values")
	b.Spend(width)
	return vectors[place*width:][:width]
}

// categorySets gives the features that each categorical node sends to the right. XGBoost drops their fractions.
func (t *tree) categorySets(b *program.Builder) map[int][]program.Range {
	n := len(t.CategoryNodes)
	b.Require(len(t.CategoryStarts) == n && len(t.CategoryCounts) == n, "its lists of categorical nodes differ in length")
	sets := map[int][]program.Range{}
	for i, node := range t.CategoryNodes {
		start, count := t.CategoryStarts[i], t.CategoryCounts[i]
		b.Require(start >= 0 && count >= 0 && count <= len(t.Categories)-start, "a node has categories that the tree does not")
		b.Spend(8 * count)
		var set []program.Range
		for _, category := range slices.Sorted(slices.Values(t.Categories[start:][:count])) {
			set = append(set, program.Range{From: program.LessThan(float64(category)), To: program.LessThan(float64(category) + 1)})
		}
		sets[node] = set
	}
	return sets
}
