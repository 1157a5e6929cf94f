package speed

import "github.com/athrun/athrun/kernel/kmath"

//athrun:kernel
func multiply(i int, out, in []float32, by float32) { out[i] = in[i] * by }

//athrun:kernel
func polynomial(i int, out, in []float32, c [12]float32) {
	x, y := in[i], c[0]
	for k := 1; k < len(c); k++ {
		y = y*x + c[k]
	}
	out[i] = y
}

const muonMass = 0.1056584

type fourVector struct{ x, y, z, e float32 }

func muon(pt, eta, phi float32) fourVector {
	z := pt * kmath.Sinh(eta)
	return fourVector{pt * kmath.Cos(phi), pt * kmath.Sin(phi), z, kmath.Sqrt(pt*pt + z*z + muonMass*muonMass)}
}

//athrun:kernel
func pairMass(i int, out, pt1, eta1, phi1, pt2, eta2, phi2 []float32) {
	a, b := muon(pt1[i], eta1[i], phi1[i]), muon(pt2[i], eta2[i], phi2[i])
	x, y, z, e := a.x+b.x, a.y+b.y, a.z+b.z, a.e+b.e
	out[i] = kmath.Sqrt(kmath.Abs(e*e - x*x - y*y - z*z))
}

// track is a state of four parameters with its covariance.
type track struct {
	x [4]float32
	p [4][4]float32
}

// kalman updates a track with one measurement of h·x.
//
//athrun:kernel
func kalman(i int, out, in []track, measured []float32, h [4]float32, variance float32) {
	t := in[i]
	var ph [4]float32
	residual, s := measured[i], variance
	for r := range 4 {
		for c := range 4 {
			ph[r] += t.p[r][c] * h[c]
		}
		residual -= h[r] * t.x[r]
		s += h[r] * ph[r]
	}
	weight := 1 / s
	for r := range 4 {
		gain := ph[r] * weight
		t.x[r] += gain * residual
		for c := range 4 {
			t.p[r][c] -= gain * ph[c]
		}
	}
	out[i] = t
}
