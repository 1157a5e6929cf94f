// Package variationsvc declares VariationSvc, with which a job file chooses among the variations that its
// algorithms declare, and ConstantWeight.
package variationsvc

import (
	"errors"
	"strings"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/internal/wiring"
)

func init() { core.Declare("VariationSvc", func() *service { return &service{Run: []string{"*"}} }) }

type service struct {
	core.Service `doc:"chooses the systematic variations to run"`

	Run     []string            `doc:"globs of the variations to run; []: the nominal alone"`
	Samples map[string][]string `doc:"for a glob of variations, the only samples or processes that have them"`
}

// Validate refuses an instance that the job would not ask.
func (s *service) Validate() error {
	if !strings.EqualFold(s.Name(), "VariationSvc") {
		return errors.New("a job has one VariationSvc, under that name")
	}
	return nil
}

var _ wiring.VariationChooser = (*service)(nil)

// ChooseVariations implements wiring.VariationChooser.
func (s *service) ChooseVariations() (run []string, samples map[string][]string) {
	return s.Run, s.Samples
}
