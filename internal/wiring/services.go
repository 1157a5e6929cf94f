package wiring

import (
	"context"
	"reflect"
	"sync/atomic"
	"time"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/event/slot"
)

// This file names what standard services can do beyond their public interfaces. A replacement need not, so
// whoever asks for one of these must manage without it. The two contracts that lower rows ask for are
// jobfiles.Keeper and timeline.Keeper.

// InputChecker is an event loop that can try its source without reading an event.
type InputChecker interface {
	// CheckInput refuses what Start would. If there is no input and mayBeAbsent is set, it returns the
	// columns that an input must have instead.
	CheckInput(mayBeAbsent bool) ([]interfaces.Column, error)
}

// InputPipeliner is a source of events whose reading ahead the loop's threads can take part in.
type InputPipeliner interface {
	// Pipeline is called after Open. Unless it returns nil, the loop uses that in place of Next.
	Pipeline() InputPipeline
}

// InputPipeline lets a thread that lacks events make some, where Next would put it to sleep. Waking it again
// takes about as long as a block of cheap events lasts on many cores.
type InputPipeline interface {
	// Poll returns what Next would, if that needs no wait. Otherwise it may return a task, which brings the next
	// blocks nearer and which the caller must run. Calls do not overlap, and do not call the loop.
	Poll() (block interfaces.IEventBlock, task func(), err error)
	// Await returns once another Poll is worth trying, or ctx has ended. Calls do not overlap.
	Await(ctx context.Context)
}

// EventForecaster is an event loop that knows, once started, how long it will be.
type EventForecaster interface {
	// ExpectedEvents is how many events it will process at most, or -1 if its source cannot tell.
	ExpectedEvents() int64
}

// TreeReader is a source of events whose files may have other trees.
type TreeReader interface {
	// ReadTree is core.ReadTree. It appends to rows, which is a slice of structs that can be set.
	ReadTree(tree string, files []string, rows reflect.Value) error
}

// SlotLimiter is an event store whose slots need not all be used.
type SlotLimiter interface {
	// Widen is called in Validate by a service that may need many events in flight, and returns the limit
	// that it is to move. If the job has set the number of slots, it does nothing and returns nil.
	Widen() *slot.Limit
	// SlotLimit returns that limit, or nil if nobody has been given it.
	SlotLimit() *slot.Limit
}

// DeviceForecaster is a stream pool that knows, once validated, whether it has a device to open.
type DeviceForecaster interface {
	// ExpectsDevices reports whether Initialize will try to open any.
	ExpectsDevices() bool
}

// DependencyLister is an output service that remembers what components passed to DependOn.
type DependencyLister interface {
	// Dependencies lists the paths of those files.
	Dependencies() []string
}

// SettingComparer is an application manager that can compare a property with what an earlier run
// recorded, perhaps under a release in which the property, or a field of it, did not exist.
type SettingComparer interface {
	// SettingUnchanged takes the recorded value as JSON, or empty if there is none. Whatever the
	// record lacks is taken to have had its default.
	SettingUnchanged(component, property, recorded string) bool
}

// TimeLimiter is a scheduler that limits how long an execution may take.
type TimeLimiter interface {
	// ExecutionTimeout is 0 for no limit.
	ExecutionTimeout() time.Duration
}

// Execution is an algorithm at work on an event.
type Execution struct {
	Algorithm string
	Entry     int64
}

// Overseer is a scheduler that can say what it is doing.
type Overseer interface {
	// Running lists the executions under way, oldest event first. Any goroutine may call it.
	Running() []Execution
}

// AllocationAudits counts the auditors that are reading Go's allocation counts, which are the whole process's.
// While there is one, services make no large allocation that they can do without.
var AllocationAudits atomic.Int32
