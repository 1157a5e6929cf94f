package vectors

import (
	"math/rand/v2"
	"slices"
	"testing"

	c "github.com/athrun/athrun/kernel/internal/crosscheck"
	"github.com/athrun/athrun/physics"
)

func randomParticles(n int) []physics.Particle {
	rng := rand.New(rand.NewPCG(1, 1))
	particles := make([]physics.Particle, n)
	for i := range particles {
		particles[i] = physics.Particle{Pt: 40 * rng.ExpFloat64(), Eta: rng.NormFloat64(), Phi: 6*rng.Float64() - 3, Mass: 1 + 9*rng.Float64()}
	}
	return particles
}

func TestPhysicsGivesTheSameBitsInAKernel(t *testing.T) {
	particles, out := randomParticles(1000), make([][8]float64, 1000)
	err := c.Rounded(describe, describeCPU, describeTask).Run(t, 1, len(out), c.Of(out), c.Of(particles))
	if err != nil || slices.Contains(out[0][:], 0) {
		t.Errorf("%v; the first is %v", err, out[0])
	}
}

func TestMatchingAndCombinationsInAKernel(t *testing.T) {
	var jets []jet
	for _, p := range randomParticles(600) {
		jets = append(jets, jet{p, p.Pt > 30})
	}
	out := make([][8]float64, 100)
	err := c.Rounded(combine, combineCPU, combineTask).Run(t, 1, len(out), c.Of(out), c.Of(jets))
	if err != nil || slices.Contains(out[0][4:7], 0) {
		t.Errorf("%v; the first is %v", err, out[0])
	}
}
