package engine

import (
	"errors"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/engine/placement"
	"github.com/athrun/athrun/internal/event/slot"
)

// Completion is how the end of a launch is noticed.
type Completion string

// The values of Completion.
const (
	Poll     Completion = "poll"     // by querying an event
	Blocking Completion = "blocking" // by a sleeping wait in the driver
	Callback Completion = "callback" // by a signal from the stream
)

// Job is what a runner needs of the job that it serves.
type Job interface {
	Threads() int
	// Slots is the bound on the events in flight.
	Slots() int
	Log() core.Logger
	// Err is the error with which the job has failed, or nil.
	Err() error
}

// Config is a runner's settings. The limits hold for each device.
type Config struct {
	Job     Job
	Streams interfaces.IStreamPoolSvc
	// Devices may be empty only if Placement never chooses a device.
	Devices    []*interfaces.Device
	Placement  placement.Factory
	Completion Completion
	// SlotLimit, unless it is nil, is for the runner to set: how many events to keep in flight.
	SlotLimit *slot.Limit
	// MaxLaunches is the most flights at once; negative for no limit.
	MaxLaunches    int
	MaxQueuedTasks int
	// MaxBatchChains is the most chains in one flight, and MaxBatchTasks the most tasks in one of its launches.
	MaxBatchChains, MaxBatchTasks int
	// MaxMappedBytes is the size up to which a kernel may use an array in place, over the bus.
	MaxMappedBytes int64
	// Poison overwrites recycled and unzeroed arrays.
	Poison bool
	// Compare runs every task on both sides, whatever the placement, and fails it if they differ.
	Compare bool
}

// Runner runs tasks on the CPU and on a job's devices. Any goroutine may use it: New fixes config and
// engines, and the other fields guard themselves.
type Runner struct {
	config  Config
	engines []*engine
	records records
	window  window
}

// New starts an engine for each device.
func New(config Config) (*Runner, error) {
	r := &Runner{config: config}
	r.records.init(func() placement.Policy { return config.Placement(&r.window) })
	r.window.init(&r.config)
	for _, device := range config.Devices {
		e, err := newEngine(r, device)
		if err != nil {
			return nil, errors.Join(err, r.Close())
		}
		r.engines = append(r.engines, e)
	}
	return r, nil
}

// Close waits for the tasks that were executed outside any event, and stops the engines.
func (r *Runner) Close() (err error) {
	for _, e := range r.engines {
		err = errors.Join(err, e.close())
	}
	return err
}

// engineOf returns the engine that serves a slot, or nil without devices. All the tasks of an event go
// to one device, so that its arrays stay there.
func (r *Runner) engineOf(slotIndex int) *engine {
	if len(r.engines) == 0 {
		return nil
	}
	return r.engines[slotIndex%len(r.engines)]
}
