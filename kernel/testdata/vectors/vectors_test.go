package vectors

import (
	"math/rand/v2"
	"slices"
	"testing"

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
	particles := randomParticles(1000)
	got, want := make([][8]float64, len(particles)), make([][8]float64, len(particles))
	for i := range want {
		describe(i, want, particles)
	}
	if err := describeCPU(len(got), got, particles); err != nil || !slices.Equal(got, want) {
		t.Errorf("%v; the first is %v, want %v", err, got[0], want[0])
	}
}

func TestMatchingAndCombinationsInAKernel(t *testing.T) {
	var jets []jet
	for _, p := range randomParticles(600) {
		jets = append(jets, jet{p, p.Pt > 30})
	}
	got, want := make([][8]float64, 100), make([][8]float64, 100)
	for i := range want {
		combine(i, want, jets)
	}
	if err := combineCPU(len(got), got, jets); err != nil || !slices.Equal(got, want) {
		t.Errorf("%v; the first is %v, want %v", err, got[0], want[0])
	}
}
