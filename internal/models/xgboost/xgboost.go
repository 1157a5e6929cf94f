// Package xgboost reads the models that XGBoost saves as JSON or UBJSON. Their programs give what
// Booster.predict does by default: all the trees, and then the objective's transformation.
package xgboost

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/athrun/athrun/internal/models/program"
	"github.com/athrun/athrun/internal/nonfinite"
	"github.com/athrun/athrun/physics/inference"
)

// Model is a saved model, of which only the syntax has been checked.
type Model struct {
	// Format is "JSON" or "UBJSON".
	Format  string
	learner learner
}

type learner struct {
	FeatureNames []string `json:"feature_names"`
	Booster      booster  `json:"gradient_booster"`
	Objective    struct{ Name string }
	Parameters   struct {
		BaseScore string `json:"base_score"`
		Classes   int    `json:"num_class,string"`
		Features  int    `json:"num_feature,string"`
		Targets   int    `json:"num_target,string"`
	} `json:"learner_model_param"`
}

type booster struct {
	Name  string
	Model struct {
		Parameters struct {
			Trees int `json:"num_trees,string"`
		} `json:"gbtree_model_param"`
		Trees   []json.RawMessage
		Columns []int `json:"tree_info"`
		// Weights are those of gblinear: for each feature and then for the bias, one for each column.
		Weights []number
		// TreeWeights is where newer files have those of dart.
		TreeWeights []number `json:"weight_drop"`
	}
	// Inner has the trees of dart, and TreeWeights their factors.
	Inner       *booster `json:"gbtree"`
	TreeWeights []number `json:"weight_drop"`
}

// Recognise reports whether a file starts as one of XGBoost's does.
func Recognise(contents []byte) bool {
	text := trimmed(contents)
	return bytes.HasPrefix(text, []byte("{")) || bytes.HasPrefix(text, []byte("["))
}

func trimmed(contents []byte) []byte {
	return bytes.TrimLeft(bytes.TrimPrefix(contents, []byte("\ufeff")), " \t\r\n")
}

const howToSave = "write it with save_model to a name that ends in .json or .ubj"

// Read parses a file.
func Read(contents []byte) (*Model, error) {
	m, text := &Model{Format: "JSON"}, trimmed(contents)
	if bytes.HasPrefix(text, []byte("[")) {
		return nil, errors.New("it is a JSON list, as from XGBoost's dump_model, which lacks the base score and the objective; " + howToSave)
	}
	if len(text) > 1 && strings.IndexByte("iUIlL#$", text[1]) >= 0 {
		var err error
		if text, err = jsonOf(text); err != nil {
			return nil, fmt.Errorf("its UBJSON is damaged: %w", err)
		}
		m.Format = "UBJSON"
	}
	var file struct{ Learner *learner }
	if err := json.Unmarshal(nonfinite.Quote(text), &file); err != nil {
		return nil, fmt.Errorf("its %s is damaged: %w", m.Format, err)
	}
	if file.Learner == nil {
		return nil, fmt.Errorf(`its %s has no "learner", so it is not a model from XGBoost; %s`, m.Format, howToSave)
	}
	m.learner = *file.Learner
	return m, nil
}

// Compile describes the model to a builder.
func (m *Model) Compile(b *program.Builder) (input, output inference.Tensor) {
	l := &m.learner
	features, columns := l.Parameters.Features, max(1, l.Parameters.Classes, l.Parameters.Targets)
	b.Require(features > 0, "it has %d features", features)
	b.Require(len(l.FeatureNames) == 0 || len(l.FeatureNames) == features, "it has %d features, but %d names for them", features, len(l.FeatureNames))
	b.Support(columns <= program.MaxValue, "it has over %d classes or targets", program.MaxValue)
	objective, known := objectives[l.Objective.Name]
	b.Support(known, "athrun does not know the objective %.60q", l.Objective.Name)

	row, base := b.Input(0, []int{1, features}), l.base(b, objective, columns)
	var margins program.Value
	switch booster := &l.Booster; booster.Name {
	case "gbtree":
		margins = b.Sum(booster.forest(b, base, booster.Model.TreeWeights), row)
	case "dart":
		b.Require(booster.Inner != nil, "it has no trees")
		margins = b.Sum(booster.Inner.forest(b, base, booster.TreeWeights), row)
	case "gblinear":
		margins = booster.linear(b, base, row)
	default:
		b.Support(false, "athrun does not know the booster %.60q", booster.Name)
	}
	scores := objective.score(b, margins)
	b.Output(scores)
	input = inference.Tensor{Name: "features", Shape: []int{features}, Features: l.FeatureNames}
	return input, inference.Tensor{Name: "scores", Shape: scores.Dims[1:]}
}

// base gives the margin with which each column starts. The file has one score, or a list of them.
func (l *learner) base(b *program.Builder, objective objective, columns int) []float32 {
	text := strings.Trim(l.Parameters.BaseScore, "[]")
	given := strings.Count(text, ",") + 1
	b.Require(given == 1 || given == columns, "it has %d base scores for %d columns", given, columns)
	var margins []float32
	for word := range strings.SplitSeq(text, ",") {
		score, err := strconv.ParseFloat(strings.TrimSpace(word), 32)
		margin := objective.margin(float32(score))
		b.Require(err == nil && margin == margin, "its base score %.60q does not suit the objective %s", word, l.Objective.Name)
		margins = append(margins, margin)
	}
	for len(margins) < columns {
		margins = append(margins, margins[0])
	}
	return margins
}

// linear is the booster gblinear, to which a missing feature adds nothing. It starts every column from the first base score.
func (g *booster) linear(b *program.Builder, base []float32, row program.Value) program.Value {
	columns, features := len(base), row.Dims[1]
	b.Require(len(g.Model.Weights) == (features+1)*columns, "it has %d weights for %d features and %d columns", len(g.Model.Weights), features, columns)
	weights := floats(g.Model.Weights)
	biases := weights[features*columns:]
	for i := range biases {
		biases[i] += base[0]
	}
	present := b.Combine(program.If, row, b.Combine(program.Equal, row, row))
	return b.Combine(program.Add, b.Product(present, weights[:features*columns], columns), b.Constant([]int{columns}, biases))
}
