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
