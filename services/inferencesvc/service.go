// Package inferencesvc declares InferenceSvc, which loads trained models, and the algorithm Inference, which
// scores a job's products with one. internal/models does the service's work.
package inferencesvc

import (
	"fmt"
	"sync"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/models"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/physics/inference"
)

func init() {
	core.Declare("InferenceSvc", func() *service { return &service{opened: map[string]*model{}} })
}

type service struct {
	core.Service `doc:"loads XGBoost and ONNX models, and runs them as kernels or with ONNX Runtime"`

	KernelRunnerSvc interfaces.IKernelRunnerSvc

	mu     sync.Mutex // guards opened
	opened map[string]*model
}

var _ inference.IInferenceSvc = (*service)(nil)

// Open implements inference.IInferenceSvc.
func (s *service) Open(file core.File, options inference.Options) (inference.IModel, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := fmt.Sprintf("%q %q %#v", file, options.Engine, options.Lengths)
	if m := s.opened[key]; m != nil {
		return m, nil
	}
	loaded, err := models.Open(file, options)
	if err != nil {
		return nil, err
	}
	if loaded.RuledOut != nil {
		s.Log(nil).Info().Msgf("%s runs with ONNX Runtime, on the CPU: %v", file, loaded.RuledOut)
	}
	s.opened[key] = &model{loaded, s.KernelRunnerSvc}
	return s.opened[key], nil
}

// model ties a loaded model to the job's runner.
type model struct {
	loaded *models.Model
	runner interfaces.IKernelRunnerSvc
}

func (m *model) Inputs() []inference.Tensor  { return m.loaded.Inputs }
func (m *model) Outputs() []inference.Tensor { return m.loaded.Outputs }

func (m *model) Run(evt *core.Event, rows int, inputs ...kernel.Array[float32]) (inference.Scores, error) {
	return m.loaded.Run(evt, m.runner, rows, inputs)
}
