// Package cpucrunchsvc declares CPUCruncher, an algorithm that takes a given time and really reads
// and writes its keys, and CPUCrunchSvc, which scales that time. They replay an experiment's graph.
package cpucrunchsvc

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/athrun/athrun/core"
)

func init() {
	core.Declare("CPUCrunchSvc", func() *service { return &service{TimeScale: 1} })
	core.Declare("CPUCruncher", func() *cruncher { return new(cruncher) })
}

// scaler is what a CPUCruncher needs of its service, and so what a replacement must have.
type scaler interface{ Scale() float64 }

type service struct {
	core.Service `doc:"scales the time of every CPUCruncher"`

	TimeScale float64 `doc:"factor applied to every CPUCruncher's time"`
}

func (s *service) Scale() float64 { return s.TimeScale }

func (s *service) Validate() error { return checkRange("TimeScale", s.TimeScale, 1e6) }

func checkRange(name string, value, most float64) error {
	if !(value >= 0 && value <= most) {
		return fmt.Errorf("%s is %v; want 0 to %v", name, value, most)
	}
	return nil
}

type cruncher struct {
	core.Algorithm `doc:"takes a given time, and reads and writes given keys"`

	AvgRuntime     float64           `doc:"seconds that an execution takes, by the wall clock"`
	VarRuntime     float64           `doc:"standard deviation of that time, in seconds"`
	SleepFraction  float64           `doc:"share of the time that is slept rather than spun"`
	InpKeys        []core.In[int64]  `doc:"keys to read"`
	OutKeys        []core.Out[int64] `doc:"keys to write"`
	InvertDecision bool              `doc:"reject every event"`
	FailNEvents    int64             `doc:"fail every Nth event; 0: none"`
	CPUCrunchSvc   scaler            `use:"CPUCrunchSvc"`

	scale float64
}

func (a *cruncher) Validate() error {
	a.scale = a.CPUCrunchSvc.Scale()
	const day = 86400
	return errors.Join(checkRange("avgRuntime", a.AvgRuntime, day), checkRange("varRuntime", a.VarRuntime, day),
		checkRange("SleepFraction", a.SleepFraction, 1), checkRange("FailNEvents", float64(a.FailNEvents), math.MaxInt64))
}

// origin makes reading the clock a single monotonic read.
var origin = time.Now()

func (a *cruncher) Execute(evt *core.Event) error {
	seconds := a.AvgRuntime
	if a.VarRuntime > 0 {
		seconds = math.Abs(seconds + a.VarRuntime*evt.Random().NormFloat64())
	}
	var deadline time.Duration
	if seconds *= a.scale; seconds > 0 {
		deadline = time.Since(origin) + time.Duration(min(seconds, 1e9)*1e9)
	}
	entry := evt.Entry()
	if a.FailNEvents > 0 && (entry+1)%a.FailNEvents == 0 {
		return fmt.Errorf("failing as FailNEvents = %d asks", a.FailNEvents)
	}
	for i := range a.InpKeys {
		if got := a.InpKeys[i].Get(evt); got != entry {
			return fmt.Errorf("%q holds the product of event %d", a.InpKeys[i].Key(), got)
		}
	}
	for i := range a.OutKeys {
		a.OutKeys[i].Put(evt, entry)
	}
	if deadline > 0 {
		time.Sleep(time.Duration(seconds * a.SleepFraction * 1e9))
		for time.Since(origin) < deadline {
			continue
		}
	}
	if a.InvertDecision {
		return evt.Reject()
	}
	return nil
}
