package dimuon

import (
	"context"
	"fmt"
	"io"
	"math"
	"math/rand/v2"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
)

func init() { core.Declare("ToyMuons", func() *toyMuons { return &toyMuons{Events: 20000} }) }

// toyMuons is a source of made-up events: Z bosons, J/psi and Upsilon mesons and a falling
// background, each decaying to two muons. It is no simulation of any detector. The events depend
// only on the job's seed.
type toyMuons struct {
	core.Service `doc:"makes up events with two muons, for jobs that have no input file"`

	Events int64 `doc:"number of events"`

	muons     *core.Out[[]Muon] // nil if no algorithm reads them
	next, end int64
}

// Open implements interfaces.IEventSelector.
func (s *toyMuons) Open(request interfaces.InputRequest) (entries int64, err error) {
	if s.Events < 0 {
		return 0, fmt.Errorf("%s.Events is %d; it cannot be negative", s.Name(), s.Events)
	}
	for _, column := range request.Columns {
		if out, ok := core.ColumnOut[[]Muon](column); ok && column.Name == "Muon" {
			s.muons = out
		} else if !column.Optional {
			return 0, fmt.Errorf("%s reads %q as %v, but %s gives only \"Muon\" as []dimuon.Muon; name a file with --input",
				column.Reader, column.Name, column.Type, s.Name())
		}
	}
	s.next, s.end = request.Skip, s.Events
	if request.Max >= 0 && request.Max < s.end-s.next {
		s.end = s.next + request.Max
	}
	s.Log(nil).Info().Msg("No input file: these are toy events, not data. Name a file with --input.")
	return s.Events, nil
}

// Next implements interfaces.IEventSelector.
func (s *toyMuons) Next(context.Context) (interfaces.IEventBlock, error) {
	const blockLen = 1024
	n := min(s.end-s.next, blockLen)
	if n <= 0 {
		return nil, io.EOF
	}
	s.next += n
	return &toyBlock{s.muons, make([][2]Muon, n)}, nil
}

type toyBlock struct {
	out   *core.Out[[]Muon]
	pairs [][2]Muon
}

func (b *toyBlock) Len() int                        { return len(b.pairs) }
func (*toyBlock) File() string                      { return "" }
func (*toyBlock) ID(int) (interfaces.EventID, bool) { return interfaces.EventID{}, false }
func (*toyBlock) Release()                          {}

func (b *toyBlock) Load(i int, evt *core.Event) error {
	if b.out != nil {
		rng := evt.Random()
		b.pairs[i] = decay(rng, toyMass(rng))
		b.out.Put(evt, b.pairs[i][:])
	}
	return nil
}

const muonMass = 0.1056583755

func toyMass(rng *rand.Rand) float64 {
	var mass float64
	switch share := rng.Float64(); {
	case share < 0.55:
		const zMass, zWidth = 91.19, 2.5
		mass = zMass + zWidth/2*math.Tan(math.Pi*(rng.Float64()-0.5))
	case share < 0.59:
		mass = 3.097
	case share < 0.61:
		mass = 9.46
	default:
		mass = 1 + 30*rng.ExpFloat64()
	}
	const resolution = 0.015
	return max(math.Abs(mass*(1+resolution*rng.NormFloat64())), 3*muonMass)
}

// decay makes the two muons of a particle that moves along the beam. In one pair of ten a charge
// is mistaken.
func decay(rng *rand.Rand, mass float64) (pair [2]Muon) {
	momentum := math.Sqrt(mass*mass/4 - muonMass*muonMass)
	cosTheta, phi, rapidity := 1.98*(rng.Float64()-0.5), math.Pi*rng.Float64(), rng.NormFloat64()
	pt := momentum * math.Sqrt(1-cosTheta*cosTheta)
	for i, side := range [2]float64{1, -1} {
		pz := side*momentum*cosTheta*math.Cosh(rapidity) + mass/2*math.Sinh(rapidity)
		pair[i] = Muon{Pt: pt, Eta: math.Asinh(pz / pt), Phi: phi - float64(i)*math.Pi, Mass: muonMass, Charge: int(side)}
	}
	if rng.IntN(10) == 0 {
		pair[1].Charge = pair[0].Charge
	}
	return pair
}
