package onnx

import (
	"maps"
	"slices"

	"github.com/athrun/athrun/internal/models/program"
)

// These are the operators for models other than networks. Where ONNX leaves a case open they follow ONNX Runtime.
func init() {
	maps.Copy(operators, map[string]operator{
		"ai.onnx.ml.TreeEnsembleRegressor":  treeRegressor,
		"ai.onnx.ml.TreeEnsembleClassifier": treeClassifier,
		"ai.onnx.ml.TreeEnsemble":           treeEnsemble,
		"ai.onnx.ml.Scaler":                 scaler,
		"ai.onnx.ml.Normalizer":             normaliser,
		"ai.onnx.ml.ArrayFeatureExtractor":  featureExtractor,
		"ai.onnx.ml.ZipMap":                 zipMap,
	})
}

// zipMap is passed over: Model.Outputs has its input.
func zipMap(c *compiler) tensor {
	c.ignore("classlabels_int64s", "classlabels_strings")
	return c.in(0)
}

// features returns the first input, which must have a row of features for each result.
func (c *compiler) features() tensor {
	x := c.in(0)
	if len(x.dims) == 1 && !x.batched {
		x = x.shaped(1, x.dims[0])
	}
	c.b.Support(len(x.dims) == 2, "its input has the shape %v", x.dims)
	return c.cast(x, Float32)
}

func scaler(c *compiler) tensor {
	x := c.combine(program.Sub, c.features(), vector(c.numbers("offset"), Float32))
	return c.combine(program.Mul, x, vector(c.numbers("scale"), Float32))
}

func normaliser(c *compiler) tensor {
	x := c.features()
	norm := c.word("norm", "MAX")
	if norm == "MAX" {
		return c.divideUnlessZero(x, c.reduce(program.Max, x, 1))
	}
	return c.divideUnlessZero(x, c.norm(x, slices.Index([]string{"L1", "L2"}, norm)+1, []int{1}))
}

func featureExtractor(c *compiler) tensor {
	x, indices := c.in(0), c.in(1)
	picked := c.gather(x, indices.shaped(c.b.Size(indices.dims)), -1)
	if len(x.dims) > 1 {
		return picked
	}
	// The result is one long row. Converters use that for labels, and turn it back with the next node.
	if indices.batched {
		c.keepsRows(c.isOnlyFlattened(c.node.outputs[0]))
		return picked
	}
	return picked.shaped(1, picked.dims[0])
}

// isOnlyFlattened reports whether a value is used for nothing but a Reshape to one axis.
func (c *compiler) isOnlyFlattened(name string) bool {
	for _, n := range c.graph.nodes {
		c.b.Spend(1 + len(n.inputs))
	}
	flattens := func(n node) bool {
		return n.operator() == "Reshape" && len(n.inputs) == 2 && slices.Equal(c.named(n.inputs[1]).numbers, []float64{-1})
	}
	return !slices.ContainsFunc(c.graph.nodes, func(n node) bool { return slices.Contains(n.inputs, name) && !flattens(n) }) &&
		!slices.ContainsFunc(c.graph.outputs, func(out declared) bool { return out.name == name })
}

// transformed applies the function that follows a sum of trees.
func (c *compiler) transformed(scores tensor, function string) tensor {
	c.b.Support(function == "NONE" || scores.dims[1] > 1, "it transforms a single score")
	switch function {
	case "LOGISTIC":
		return c.apply(program.Sigmoid, scores)
	case "SOFTMAX":
		return c.softmax(scores, 1)
	}
	c.b.Support(function == "NONE", "the kernels do not have the transformation %.40q", function)
	return scores
}

// aggregated sums or averages the trees.
func (c *compiler) aggregated(e *ensemble, columns int, function string) tensor {
	c.b.Support(function == "SUM" || function == "AVERAGE", "the kernels do not have the aggregation %.40q", function)
	scores := c.sumOfTrees(e, c.features(), columns)
	if function == "AVERAGE" {
		return c.with(program.Div, scores, float64(len(e.roots)))
	}
	return scores
}

func (c *compiler) withBase(scores tensor, base []float64) tensor {
	if len(base) == 0 {
		return scores
	}
	c.b.Require(len(base) == scores.dims[1], "it has %d base values for %d scores", len(base), scores.dims[1])
	return c.combine(program.Add, scores, vector(base, Float32))
}

func treeRegressor(c *compiler) tensor {
	scores := c.aggregated(c.ensembleByIDs("target_"), c.integer("n_targets", 0), c.word("aggregate_function", "SUM"))
	return c.transformed(c.withBase(scores, c.listOrTensor("base_values")), c.word("post_transform", "NONE"))
}

func treeEnsemble(c *compiler) tensor {
	c.b.Support(c.integer("post_transform", 0) == 0, "ONNX and ONNX Runtime number its transformations differently")
	function := map[int]string{0: "AVERAGE", 1: "SUM", 2: "MIN", 3: "MAX"}[c.integer("aggregate_function", 1)]
	return c.aggregated(c.ensembleByPlaces(), c.integer("n_targets", 0), function)
}

func treeClassifier(c *compiler) tensor {
	labels := vector(c.numbers("classlabels_int64s"), Int64)
	if names := c.attribute("classlabels_strings").strings; len(names) > 0 {
		labels = vector(make([]float64, len(names)), text)
	}
	e, classes := c.ensembleByIDs("class_"), len(labels.numbers)
	base, function := c.listOrTensor("base_values"), c.word("post_transform", "NONE")
	c.b.Support(classes > 1, "it has fewer than two classes")
	var scores, class tensor
	if classes == 2 {
		scores, class = c.twoClasses(e, base, function)
	} else {
		scores = c.withBase(c.aggregated(e, classes, "SUM"), base)
		class = c.argMax(scores, 1)
	}
	c.put(1, c.transformed(scores, function))
	return c.lookUp(labels, class.shaped(class.dims[0]))
}

// twoClasses is mostly given one score. That is the second class's probability if no leaf is negative,
// and otherwise its margin.
func (c *compiler) twoClasses(e *ensemble, base []float64, function string) (scores, class tensor) {
	if slices.Contains(e.voteColumns, 1) {
		c.b.Support(len(base) == 0 && slices.Contains(e.voteColumns, 0), "ONNX leaves open what its two classes' scores are")
		scores = c.aggregated(e, 2, "SUM")
		return scores, c.less(scalar(0), c.slice(scores, 1, 1, 1, 1))
	}
	isMargin := slices.ContainsFunc(e.voteWeights, func(x float64) bool { return x < 0 })
	c.b.Support(len(base) < 2 && (function == "NONE" || isMargin && function == "LOGISTIC"), "ONNX leaves open what its two classes' scores are")
	score, total := c.withBase(c.aggregated(e, 1, "SUM"), base), truth(!isMargin)
	return c.join(1, c.combine(program.Sub, scalar(total), score), score), c.less(scalar(total/2), score)
}
