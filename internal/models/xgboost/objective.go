package xgboost

import "github.com/athrun/athrun/internal/models/program"

// objective leads from a sum of trees, the margin, to a score, and from the base score back.
type objective struct {
	score  func(b *program.Builder, margins program.Value) program.Value
	margin func(score float32) float32
}

var (
	identity = objective{applying(program.Identity), program.Identity.Of}
	logistic = objective{applying(program.Sigmoid), func(p float32) float32 { return -program.Log.Of(1/p - 1) }}
	positive = objective{applying(program.Exp), program.Log.Of}
)

func applying(op program.Unary) func(*program.Builder, program.Value) program.Value {
	return func(b *program.Builder, v program.Value) program.Value { return b.Apply(op, v) }
}

var objectives = map[string]objective{
	"reg:squarederror":     identity,
	"reg:linear":           identity,
	"reg:squaredlogerror":  identity,
	"reg:pseudohubererror": identity,
	"reg:absoluteerror":    identity,
	"reg:quantileerror":    identity,
	"rank:pairwise":        identity,
	"rank:ndcg":            identity,
	"rank:map":             identity,
	"binary:logitraw":      identity,
	"binary:logistic":      logistic,
	"reg:logistic":         logistic,
	"count:poisson":        positive,
	"reg:gamma":            positive,
	"reg:tweedie":          positive,
	"survival:cox":         positive,
	"survival:aft":         positive,
	"binary:hinge": {func(b *program.Builder, v program.Value) program.Value {
		return b.Combine(program.Less, b.Number(0), v)
	}, identity.margin},
	"multi:softprob": {func(b *program.Builder, v program.Value) program.Value { return b.Softmax(v, 1) }, identity.margin},
	"multi:softmax":  {func(b *program.Builder, v program.Value) program.Value { return b.ArgMax(v, 1) }, identity.margin},
}
