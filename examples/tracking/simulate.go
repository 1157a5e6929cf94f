package tracking

import (
	"errors"
	"math"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/kernel/kmath"
	"github.com/athrun/athrun/kernel/random"
)

func init() {
	core.Declare("SimulateBarrel", func() *simulateAlg {
		return &simulateAlg{MeanParticles: 600, NoiseHits: 60, MinPt: 0.5, HitEfficiency: 0.99}
	})
}

// maxEta bounds the particles' pseudorapidity.
const maxEta = 1.2

// digit is what one channel reads out. An event's digits are in one row of equal length for each
// layer. Column i is from particle i, and those past the last particle are noise; only the
// comparison with the truth makes use of that.
type digit struct {
	phi, z float32
	fired  int32
}

// simulateAlg makes an event's particles and the digits that they leave.
type simulateAlg struct {
	core.Algorithm `doc:"simulates particles and their hits in the barrel"`

	Particles core.Out[kernel.Array[perigee]] `key:"Particles"`
	Digits    core.Out[kernel.Array[digit]]   `key:"Digits"`

	MeanParticles int     `doc:"particles in an event, which has up to a quarter more or fewer"`
	NoiseHits     int     `doc:"random hits in each layer"`
	MinPt         float32 `doc:"least transverse momentum of a particle, in GeV"`
	HitEfficiency float32 `doc:"chance that a hit is read out"`

	BarrelSvc       geometry `use:"BarrelSvc"`
	KernelRunnerSvc interfaces.IKernelRunnerSvc
}

func (a *simulateAlg) Validate() error {
	return errors.Join(
		within("MeanParticles", a.MeanParticles, 0, 100_000),
		within("NoiseHits", a.NoiseHits, 0, 100_000),
		within("HitEfficiency", a.HitEfficiency, 0, 1),
		a.BarrelSvc.barrel().checkMinPt(a.MinPt))
}

func (a *simulateAlg) Execute(evt *core.Event) error {
	b, rng, spread := a.BarrelSvc.barrel(), evt.Random(), a.MeanParticles/4
	n := a.MeanParticles - spread + rng.IntN(2*spread+1)
	width := n + a.NoiseHits
	particles, digits := kernel.MakeUnzeroed[perigee](evt, n), kernel.MakeUnzeroed[digit](evt, layers*width)
	a.Particles.Put(evt, particles)
	a.Digits.Put(evt, digits)

	// Random numbers are most of the work, and drawing them apart from the transport vectorises.
	chances := kernel.MakeUnzeroed[chance](evt, layers*width)
	if err := a.KernelRunnerSvc.Execute(evt, drawTask(chances.Len(), chances, rng.Uint64())); err != nil {
		return err
	}
	return a.KernelRunnerSvc.Execute(evt, shootTask(width, particles, digits, chances, b, rng.Uint64(), a.MinPt, a.HitEfficiency))
}

// normals returns two independent Gaussian numbers, by Box and Muller's method. It is several
// times cheaper than two of Stream.Normal, which works in float64.
func normals(rng *random.Stream) (x, y float32) {
	bits := rng.Uint64()
	radius := kmath.Sqrt(-2 * kmath.Log((float32(int32(bits>>41))+0.5)*0x1p-23))
	angle := float32(int32(bits)) * (math.Pi * 0x1p-31)
	return radius * kmath.Cos(angle), radius * kmath.Sin(angle)
}

// chance is what is random about one digit: four Gaussian numbers and two uniform ones.
type chance struct {
	phi, z, sideways, along float32
	read, where             float32
}

//athrun:kernel
func draw(i int, chances []chance, seed uint64) {
	rng := random.New(seed, i)
	var c chance
	c.phi, c.z = normals(&rng)
	c.sideways, c.along = normals(&rng)
	c.read, c.where = rng.Float32(), rng.Float32()
	chances[i] = c
}

// shoot fills column i of the digits.
//
//athrun:kernel
func shoot(i int, particles []perigee, digits []digit, chances []chance, b barrel, seed uint64, minPt, efficiency float32) {
	width := len(digits) / layers
	if i >= len(particles) {
		for l := range layers {
			c := chances[l*width+i]
			digits[l*width+i] = digit{(2*c.where - 1) * math.Pi, c.z * (beamLength + 0.8*b.radius[l]), 1}
		}
		return
	}
	rng := random.New(seed, i)
	d, z := normals(&rng)
	p := perigee{d: d * beamWidth, z: z * beamLength}
	p.phi = (2*rng.Float32() - 1) * math.Pi
	p.slope = kmath.Sinh((2*rng.Float32() - 1) * maxEta)
	p.curvature = b.bend / minPt * kmath.Sqrt(rng.Float32()) // a spectrum that falls as pt^-3
	if rng.Float32() < 0.5 {
		p.curvature = -p.curvature
	}
	particles[i] = p

	s := p.leave(b.radius[0])
	for l := range layers {
		if l > 0 {
			s, _ = s.step(b.radius[l-1], b.radius[l])
		}
		c := chances[l*width+i]
		read := digit{phi: wrap(s.phi + c.phi*b.sigmaRPhi/b.radius[l]), z: s.z + c.z*b.sigmaZ}
		if c.read < efficiency {
			read.fired = 1
		}
		digits[l*width+i] = read
		sideways, along := b.kicks(s)
		s = s.plus(c.sideways, sideways).plus(c.along, along)
	}
}
