package tracking

import (
	"math"

	"github.com/athrun/athrun/kernel/kmath"
)

// perigee is a helix where it comes nearest the beam.
type perigee struct {
	phi       float32 // of its direction
	z         float32
	d         float32 // distance from the beam; positive if that is on its left
	slope     float32 // pz/pt
	curvature float32 // positive if it turns left
}

// state is a helix where it crosses a layer, or a small change in one.
type state struct {
	phi       float32 // of the point
	z         float32
	sin       float32 // of the angle from the layer's normal to its direction
	slope     float32
	curvature float32
}

// plus returns s + by*change.
func (s state) plus(by float32, change state) state {
	return state{
		s.phi + by*change.phi, s.z + by*change.z, s.sin + by*change.sin,
		s.slope + by*change.slope, s.curvature + by*change.curvature,
	}
}

// wrap brings an angle between -π and π.
func wrap(phi float32) float32 { return phi - 2*math.Pi*kmath.Floor(phi*(0.5/math.Pi)+0.5) }

func cosine(sin float32) float32 { return kmath.Sqrt(1 - sin*sin) }

// asinRatio is asin(x)/x. Its series is exact in float32 up to 0.2, which is more than a track turns
// between two layers.
func asinRatio(x float32) float32 {
	xx := x * x
	return 1 + xx*(1.0/6+xx*(3.0/40+xx*(5.0/112)))
}

// arc is the signed distance, in the transverse plane, between two points of a circle. Each is given
// by its radius times the sine (a) and the cosine (b) of the angle from that radius to the direction.
func arc(curvature, a1, b1, a2, b2 float32) float32 {
	u, v := 1-curvature*a1, curvature*b1
	ahead := (b2*u - b1*(1-curvature*a2)) / (u*u + v*v)
	return ahead * asinRatio(curvature*ahead)
}

// leave follows a helix from its perigee to the first layer.
func (p perigee) leave(r float32) state {
	sin := (p.d + 0.5*p.curvature*(r*r-p.d*p.d)) / r
	path := arc(p.curvature, p.d, 0, r*sin, r*cosine(sin))
	return state{p.phi + p.curvature*path - sin*asinRatio(sin), p.z + p.slope*path, sin, p.slope, p.curvature}
}

// origin is the reverse of leave. It also returns the path, which is negative.
func (s state) origin(r float32) (p perigee, path float32) {
	moment := r*s.sin - 0.5*s.curvature*r*r
	d := 2 * moment / (1 + kmath.Sqrt(1-2*s.curvature*moment))
	path = arc(s.curvature, r*s.sin, r*cosine(s.sin), d, 0)
	return perigee{wrap(s.phi + s.sin*asinRatio(s.sin) + s.curvature*path), s.z + s.slope*path, d, s.slope, s.curvature}, path
}

// jacobian holds the derivatives of a step that are neither 0 nor 1.
type jacobian struct {
	phiSin, phiCurvature     float32
	zSin, zSlope, zCurvature float32
	sinSin, sinCurvature     float32
}

// times returns what a small change before the step has become after it.
func (j jacobian) times(v state) state {
	return state{
		v.phi + j.phiSin*v.sin + j.phiCurvature*v.curvature,
		v.z + j.zSin*v.sin + j.zSlope*v.slope + j.zCurvature*v.curvature,
		j.sinSin*v.sin + j.sinCurvature*v.curvature,
		v.slope, v.curvature,
	}
}

// step follows a helix from one radius to the next, outward or inward. The state is exact, as
// r*sin - curvature*r*r/2 is the same all along a circle; the derivatives take the turn as small.
func (s state) step(from, to float32) (state, jacobian) {
	var j jacobian
	j.sinSin, j.sinCurvature = from/to, 0.5*(to*to-from*from)/to
	sin := j.sinSin*s.sin + j.sinCurvature*s.curvature
	cosBefore, cos := cosine(s.sin), cosine(sin)
	path := arc(s.curvature, from*s.sin, from*cosBefore, to*sin, to*cos)
	swing := s.sin*cos - sin*cosBefore

	// A shift across the track moves the crossing along the layer, and lengthens the path.
	shiftSin, shiftCurvature, secant := path/cosBefore, 0.5*path*path, 1/cos
	j.phiSin, j.phiCurvature = shiftSin*secant/to, shiftCurvature*secant/to
	j.zSin = s.slope * shiftSin * (sin*secant - 0.5*s.curvature*path)
	j.zSlope, j.zCurvature = path, s.slope*shiftCurvature*sin*secant
	return state{s.phi + s.curvature*path + swing*asinRatio(swing), s.z + s.slope*path, sin, s.slope, s.curvature}, j
}

// kicks returns the two independent changes, each of one standard deviation, that multiple scattering
// in a layer makes. The angle is 13.6 MeV / p times the root of the radiation lengths crossed.
func (b *barrel) kicks(s state) (sideways, along state) {
	cos, stretch := cosine(s.sin), kmath.Sqrt(1+s.slope*s.slope) // p/pt
	angle := 0.0136 * s.curvature / (b.bend * stretch) * kmath.Sqrt(b.material*stretch/cos)
	return state{sin: angle * stretch * cos}, state{slope: angle * stretch * stretch, curvature: angle * s.slope * s.curvature}
}
