package variationsvc

import (
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/athrun/athrun/core"
)

func init() {
	core.Declare("ConstantWeight", func() *constantWeight { return &constantWeight{Factor: 1} })
}

// constantWeight serves for a k-factor, and for an uncertainty on a process's normalisation.
type constantWeight struct {
	core.Algorithm `doc:"weighs events by a constant, and by others in its variations"`

	Factor     float64            `doc:"the nominal factor"`
	Variations map[string]float64 `doc:"the factor that takes its place in each variation"`
	Weight     core.Weight        `key:"" doc:"the factor as a product; by default under the algorithm's name"`

	factors []float64 // by the handle's numbers
}

// Validate declares the variations in the order of their names.
func (a *constantWeight) Validate() error {
	if a.Weight.Key() == "" {
		a.Weight.SetKey(a.Name())
	}
	for _, name := range slices.Sorted(maps.Keys(a.Variations)) {
		a.Weight.Declare(name)
		a.factors = append(a.factors, a.Variations[name])
	}
	if slices.ContainsFunc(append(a.factors, a.Factor), func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }) {
		return errors.New("its Factor and Variations must be finite")
	}
	return nil
}

// Execute puts the factors.
func (a *constantWeight) Execute(evt *core.Event) error {
	a.Weight.Put(evt, a.Factor)
	for variation := range a.Weight.Wanted(evt) {
		a.Weight.PutVariation(evt, variation, a.factors[variation])
	}
	return nil
}
