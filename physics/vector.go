package physics

import (
	"math"

	"github.com/athrun/athrun/kernel/kmath"
)

// Vector is a four-momentum. Its zero value is the start of a sum.
//
// The conversions around the products in this package forbid Go to fuse them with a sum, which it does on
// some processors.
type Vector struct{ Px, Py, Pz, E float64 }

// Add returns v + w.
func (v Vector) Add(w Vector) Vector { return Vector{v.Px + w.Px, v.Py + w.Py, v.Pz + w.Pz, v.E + w.E} }

// Sub returns v - w.
func (v Vector) Sub(w Vector) Vector { return Vector{v.Px - w.Px, v.Py - w.Py, v.Pz - w.Pz, v.E - w.E} }

// Scale multiplies all four components.
func (v Vector) Scale(factor float64) Vector {
	return Vector{float64(v.Px * factor), float64(v.Py * factor), float64(v.Pz * factor), float64(v.E * factor)}
}

// Dot is the product of v and w in the metric (+, -, -, -).
func (v Vector) Dot(w Vector) float64 { return float64(v.E*w.E) - v.dot3(w) }

func (v Vector) dot3(w Vector) float64 {
	return float64(v.Px*w.Px) + float64(v.Py*w.Py) + float64(v.Pz*w.Pz)
}

// Mass is the invariant mass. It is 0 where its square, v.Dot(v), is negative, as rounding can make it.
func (v Vector) Mass() float64 { return math.Sqrt(max(0, v.Dot(v))) }

// P is the size of the momentum.
func (v Vector) P() float64 { return math.Sqrt(v.dot3(v)) }

// Pt is the momentum transverse to the beam.
func (v Vector) Pt() float64 { return math.Sqrt(float64(v.Px*v.Px) + float64(v.Py*v.Py)) }

// Phi is the azimuth, from -π to π.
func (v Vector) Phi() float64 { return kmath.Atan2(v.Py, v.Px) }

// Eta is the pseudorapidity. It is infinite along the beam, and 0 at rest.
func (v Vector) Eta() float64 {
	if v.Pz == 0 {
		return 0
	}
	return kmath.Asinh(v.Pz / v.Pt())
}

// Rapidity is the rapidity along the beam.
func (v Vector) Rapidity() float64 {
	if v.Pz == 0 {
		return 0
	}
	return kmath.Asinh(v.Pz / math.Sqrt(max(0, (v.E-v.Pz)*(v.E+v.Pz))))
}

// Angle is the opening angle between the momenta of v and w, from 0 to π.
func (v Vector) Angle(w Vector) float64 {
	cross := Vector{
		Px: float64(v.Py*w.Pz) - float64(v.Pz*w.Py),
		Py: float64(v.Pz*w.Px) - float64(v.Px*w.Pz),
		Pz: float64(v.Px*w.Py) - float64(v.Py*w.Px),
	}
	return kmath.Atan2(cross.P(), v.dot3(w))
}

// InRestFrameOf boosts v into the frame in which system, which must have a mass, is at rest.
func (v Vector) InRestFrameOf(system Vector) Vector {
	mass := system.Mass()
	energy := v.Dot(system) / mass
	boosted := v.Sub(system.Scale((v.E + energy) / (system.E + mass)))
	boosted.E = energy
	return boosted
}

// Kinematics gives v in the coordinates of a collider.
func (v Vector) Kinematics() Particle { return Particle{v.Pt(), v.Eta(), v.Phi(), v.Mass()} }

// Particle is a four-momentum as files store it. Under the key Jet, it is filled from the columns Jet_pt,
// Jet_eta, Jet_phi and Jet_mass.
type Particle struct{ Pt, Eta, Phi, Mass float64 }

// P4 gives the components. The mass counts by its size, since files hold slightly negative ones. It costs
// as much as fifty sums, so convert a collection once, with [AppendP4], before you combine its members.
func (p Particle) P4() Vector {
	sin, cos := kmath.Sincos(p.Phi)
	v := Vector{Px: float64(p.Pt * cos), Py: float64(p.Pt * sin), Pz: float64(p.Pt * kmath.Sinh(p.Eta))}
	v.E = math.Sqrt(v.dot3(v) + float64(p.Mass*p.Mass))
	return v
}

// Kinematics returns p. It makes a struct that embeds Particle an [Object].
func (p Particle) Kinematics() Particle { return p }

// An Object is a [Particle], a [Vector], or a struct that embeds one of them.
type Object interface{ Kinematics() Particle }

// TransverseMass is that of two massless momenta, such as a lepton's and the missing one.
func TransverseMass(pt1, phi1, pt2, phi2 float64) float64 {
	return 2 * math.Sqrt(pt1*pt2) * math.Abs(kmath.Sin((phi1-phi2)/2))
}
