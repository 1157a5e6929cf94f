// Package vectors calls package physics from kernels.
package vectors

import "github.com/athrun/athrun/physics"

//athrun:kernel
func describe(i int, out [][8]float64, particles []physics.Particle) {
	p, q := particles[i], particles[len(particles)-1-i]
	sum := p.P4().Add(q.P4())
	back, rest := sum.Kinematics(), p.P4().InRestFrameOf(sum)
	out[i] = [8]float64{back.Pt, back.Eta, back.Phi, back.Mass, sum.Rapidity(), rest.Angle(sum), p.DeltaR(q), physics.TransverseMass(p.Pt, p.Phi, q.Pt, q.Phi)}
}

type jet struct {
	physics.Particle
	tagged bool
}

// combine takes six jets for each index, and matches the first three with the others.
//
//athrun:kernel
func combine(event int, out [][8]float64, all []jet) {
	jets := all[6*event : 6*event+6]
	var p [6]physics.Vector
	for i := range p {
		p[i] = jets[i].P4()
	}
	var matches, chosen [3]int
	physics.Match(matches[:], jets[:3], jets[3:], 2)
	result := [8]float64{float64(matches[0]), float64(matches[1]), float64(matches[2]), float64(physics.Nearest(jets[0].Particle, p[1:], 3))}
	for i, j := range physics.Pairs(len(p)) {
		result[4] += p[i].Add(p[j]).Mass()
	}
	for t := range physics.Triples(len(p)) {
		result[5] += t.Sum(p[:]).Pt()
	}
	for n := range physics.Combinations(chosen[:], len(p)) {
		result[6] += float64(n * (chosen[0] + 2*chosen[2]))
	}
	result[7] = float64(physics.Count(jets, func(j jet) bool { return j.tagged })) + physics.SumPt(jets)
	out[event] = result
}

//athrun:kernel
func scalePt(i int, out, in []physics.Particle, by float64) {
	out[i] = in[i]
	out[i].Pt *= by
}

//athrun:kernel
func pairMass(i int, mass []float64, a, b []physics.Particle) {
	mass[i] = a[i].P4().Add(b[len(b)-1-i].P4()).Mass()
}
