package tracking

import (
	"errors"
	"fmt"

	"github.com/athrun/athrun/core"
)

func init() {
	core.Declare("BarrelSvc", func() *barrelSvc {
		return &barrelSvc{Field: 2, Material: 0.01, ResolutionRPhi: 0.02, ResolutionZ: 0.08}
	})
}

const layers = 10

// The widths of the region in which collisions happen.
const (
	beamWidth  = 0.03
	beamLength = 40
)

// barrel is the detector: cylinders about the beam, in a uniform field along it. Kernels take it
// by value.
type barrel struct {
	radius [layers]float32
	// bend is the curvature of a track of 1 GeV.
	bend float32
	// material is the thickness of a layer, in radiation lengths.
	material          float32
	sigmaRPhi, sigmaZ float32
}

// geometry is what the algorithms need of the service.
type geometry interface{ barrel() barrel }

// barrelSvc gives simulation and reconstruction the same detector.
type barrelSvc struct {
	core.Service `doc:"describes a silicon barrel in a magnetic field"`

	Field          float32 `doc:"magnetic field, in tesla"`
	Material       float32 `doc:"thickness of each layer, in radiation lengths"`
	ResolutionRPhi float32 `doc:"error of a hit around the beam, in mm"`
	ResolutionZ    float32 `doc:"error of a hit along the beam, in mm"`
}

func (s *barrelSvc) Validate() error {
	return errors.Join(
		within("Field", s.Field, 0.5, 4),
		within("Material", s.Material, 0, 0.05),
		within("ResolutionRPhi", s.ResolutionRPhi, 0.005, 0.2),
		within("ResolutionZ", s.ResolutionZ, 0.005, 1))
}

func (s *barrelSvc) barrel() barrel {
	return barrel{
		radius:    [layers]float32{40, 80, 130, 190, 260, 330, 400, 480, 560, 650},
		bend:      0.299792458e-3 * s.Field,
		material:  s.Material,
		sigmaRPhi: s.ResolutionRPhi,
		sigmaZ:    s.ResolutionZ,
	}
}

// checkMinPt refuses momenta so low that a track would meet the last layer at over 30 degrees.
func (b barrel) checkMinPt(pt float32) error {
	return within("MinPt", pt, b.bend*b.radius[layers-1], 100)
}

func within[T int | float32](property string, value, low, high T) error {
	if value >= low && value <= high {
		return nil
	}
	return fmt.Errorf("%s is %v; it must be from %v to %v", property, value, low, high)
}
