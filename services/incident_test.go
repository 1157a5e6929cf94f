package services_test

import (
	"errors"
	"sync/atomic"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/services/internal/jobtest"
)

type (
	noisyChannel struct{ Channel int64 }
	deadChannel  noisyChannel
)

type monitor struct {
	core.Algorithm
	IncidentSvc interfaces.IIncidentSvc
}

var channelSum atomic.Int64

func (a *monitor) Initialize() error {
	core.Listen(a.IncidentSvc, func(i noisyChannel) error {
		channelSum.Add(i.Channel)
		if i.Channel == 100 {
			return errors.New("too noisy")
		}
		return nil
	})
	return nil
}

func (a *monitor) Execute(evt *core.Event) error {
	return errors.Join(core.Fire(a.IncidentSvc, noisyChannel{evt.Entry()}), core.Fire(a.IncidentSvc, deadChannel{1000}))
}

func init() { core.Declare("Monitor", func() *monitor { return new(monitor) }) }

func TestIncidentsOfAUsersOwnKind(t *testing.T) {
	channelSum.Store(0)
	job := jobtest.Job{YAML: `{ApplicationMgr: {TopAlg: [Monitor], EvtMax: 100}}`}
	job.Run(t).Succeeded(t)
	if channelSum.Load() != 4950 {
		t.Errorf("the listener heard a sum of %d", channelSum.Load())
	}
	job.Run(t, "ApplicationMgr.EvtMax=200").Failed(t, "event 100", "a listener to services_test.noisyChannel: too noisy")
}
