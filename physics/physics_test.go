package physics_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"go-hep.org/x/hep/fmom"
	"gonum.org/v1/gonum/stat/combin"

	"github.com/athrun/athrun/physics"
)

type jet struct {
	physics.Particle
	Tagged bool
}

func Example() {
	jets := []jet{
		{physics.Particle{Pt: 90, Eta: 0.1, Phi: 0.3, Mass: 8}, true},
		{physics.Particle{Pt: 60, Eta: -0.8, Phi: 2.1, Mass: 6}, false},
		{physics.Particle{Pt: 45, Eta: 1.2, Phi: -3.1, Mass: 5}, false},
	}
	p := physics.AppendP4(make([]physics.Vector, 0, 16), jets)
	for i, j := range physics.Pairs(len(jets)) {
		fmt.Printf("%d+%d: %.1f GeV\n", i, j, p[i].Add(p[j]).Mass())
	}
	muon := physics.Particle{Pt: 25, Eta: 1.1, Phi: 3.1}
	fmt.Println("the muon is in jet", physics.Nearest(muon, jets, 0.4))
	// Output:
	// 0+1: 134.6 GeV
	// 0+2: 146.7 GeV
	// 1+2: 133.8 GeV
	// the muon is in jet 2
}

func randomParticle(rng *rand.Rand) physics.Particle {
	return physics.Particle{Pt: 5 + 40*rng.ExpFloat64(), Eta: rng.NormFloat64(), Phi: math.Pi * (2*rng.Float64() - 1), Mass: 1 + 20*rng.Float64()}
}

func TestAgainstGoHEP(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		p, q := randomParticle(rng), randomParticle(rng)
		a, b := fmom.NewPtEtaPhiM(p.Pt, p.Eta, p.Phi, p.Mass), fmom.NewPtEtaPhiM(q.Pt, q.Eta, q.Phi, q.Mass)
		v, w := p.P4(), q.P4()
		sum, want := v.Add(w), fmom.NewPxPyPzE(a.Px()+b.Px(), a.Py()+b.Py(), a.Pz()+b.Pz(), a.E()+b.E())
		beta := fmom.BoostOf(&want)
		beta.X, beta.Y, beta.Z = -beta.X, -beta.Y, -beta.Z
		rest, wantRest := v.InRestFrameOf(sum), fmom.Boost(&a, beta)
		back := v.Scale(3).Sub(v).Kinematics()
		for name, pair := range map[string][2]float64{
			"Mass": {sum.Mass(), want.M()}, "Pt": {sum.Pt(), want.Pt()}, "P": {sum.P(), want.P()}, "Eta": {sum.Eta(), want.Eta()},
			"Phi": {physics.DeltaPhi(sum.Phi(), want.Phi()), 0}, "Rapidity": {sum.Rapidity(), want.Rapidity()},
			"DeltaR": {p.DeltaR(q), fmom.DeltaR(&a, &b)}, "Angle": {math.Cos(v.Angle(w)), fmom.CosTheta(&a, &b)},
			"boosted Px": {rest.Px, wantRest.Px()}, "boosted Pz": {rest.Pz, wantRest.Pz()}, "boosted E": {rest.E, wantRest.E()},
			"scaled Pt": {back.Pt, 2 * p.Pt}, "scaled Eta": {back.Eta, p.Eta}, "scaled Phi": {back.Phi, p.Phi}, "scaled Mass": {back.Mass, 2 * p.Mass},
			"TransverseMass": {physics.TransverseMass(p.Pt, p.Phi, q.Pt, q.Phi), math.Sqrt(2 * p.Pt * q.Pt * (1 - math.Cos(p.Phi-q.Phi)))},
		} {
			if !(math.Abs(pair[0]-pair[1]) <= 1e-8*max(1, math.Abs(pair[1]))) {
				t.Fatalf("%s of %v and %v is %v, want %v", name, p, q, pair[0], pair[1])
			}
		}
	}
}

func TestDegenerateVectors(t *testing.T) {
	if got := (physics.Vector{E: 5}).Kinematics(); got != (physics.Particle{Mass: 5}) {
		t.Errorf("at rest: %v", got)
	}
	beam := physics.Vector{Pz: -7, E: 6.999}
	if !math.IsInf(beam.Eta(), -1) || !math.IsInf(beam.Rapidity(), -1) || beam.Mass() != 0 {
		t.Errorf("along the beam: eta %v, rapidity %v, mass %v", beam.Eta(), beam.Rapidity(), beam.Mass())
	}
}

func TestMatchTakesTheNearestPairFirst(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	onGrid := func() []physics.Particle { // so that there are ties
		list := make([]physics.Particle, rng.IntN(8))
		for i := range list {
			list[i] = physics.Particle{Eta: float64(rng.IntN(5)), Phi: float64(rng.IntN(3))}
		}
		return list
	}
	for range 3000 {
		objects, candidates, within := onGrid(), onGrid(), 4*rng.Float64()
		var pairs [][2]int
		for i := range len(objects) * len(candidates) {
			pairs = append(pairs, [2]int{i / len(candidates), i % len(candidates)})
		}
		distance := func(pair [2]int) float64 { return objects[pair[0]].DeltaR(candidates[pair[1]]) }
		slices.SortStableFunc(pairs, func(a, b [2]int) int { return cmp.Compare(distance(a), distance(b)) })
		want, got := slices.Repeat([]int{-1}, len(objects)), make([]int, len(objects))
		for _, pair := range pairs {
			if distance(pair) < within && want[pair[0]] < 0 && !slices.Contains(want, pair[1]) {
				want[pair[0]] = pair[1]
			}
		}
		physics.Match(got, objects, candidates, within)
		if !slices.Equal(got, want) {
			t.Fatalf("%v with %v within %v: got %v, want %v", objects, candidates, within, got, want)
		}
	}
}

func TestCombinations(t *testing.T) {
	for n := range 7 {
		for k := range 5 {
			var want, got, special [][]int
			if k <= n {
				want = combin.Combinations(n, k)
			}
			chosen := make([]int, k)
			for range physics.Combinations(chosen, n) {
				got = append(got, slices.Clone(chosen))
			}
			switch k {
			case 2:
				for i, j := range physics.Pairs(n) {
					special = append(special, []int{i, j})
				}
			case 3:
				for c := range physics.Triples(n) {
					special = append(special, []int{c.I, c.J, c.K})
				}
			default:
				special = got
			}
			if !slices.EqualFunc(got, want, slices.Equal) || !slices.EqualFunc(special, want, slices.Equal) {
				t.Errorf("%d of %d: got %v and %v, want %v", k, n, got, special, want)
			}
		}
	}
}

func TestOnlySelectAllocates(t *testing.T) {
	jets := []jet{{Tagged: true}, {}, {Tagged: true}, {}}
	tagged := func(j jet) bool { return j.Tagged }
	var selected []jet
	count, triples := 0, 0
	allocations := testing.AllocsPerRun(1, func() {
		selected, count, triples = physics.Select(jets, tagged), physics.Count(jets, tagged), 0
		p := physics.AppendP4(make([]physics.Vector, 0, 16), jets)
		for c := range physics.Triples(len(p)) {
			triples += 1 + int(c.Sum(p).Mass())
		}
	})
	if allocations != 1 || len(selected) != 2 || count != 2 || triples != 4 {
		t.Errorf("%v allocations, %d selected, %d counted, %d triples", allocations, len(selected), count, triples)
	}
}

var sink float64

func BenchmarkP4(b *testing.B) {
	rng := rand.New(rand.NewPCG(3, 3))
	var particles [4096]physics.Particle
	for i := range particles {
		particles[i] = randomParticle(rng)
	}
	b.Run("physics", func(b *testing.B) {
		for i := range b.N {
			sink += particles[i%len(particles)].P4().E
		}
	})
	b.Run("fmom", func(b *testing.B) {
		for i := range b.N {
			var v fmom.PxPyPzE
			p := particles[i%len(particles)]
			v.SetPtEtaPhiM(p.Pt, p.Eta, p.Phi, p.Mass)
			sink += v.E()
		}
	})
}

func TestSumPt(t *testing.T) {
	if got := physics.SumPt([]physics.Vector{{Px: 3, Py: 4}, {Px: -3, Py: -4, Pz: 1}}); got != 10 {
		t.Errorf("got %v, want 10", got)
	}
}
