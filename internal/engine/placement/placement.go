// Package placement holds the policies that decide whether a task runs on a device or on the CPU: the
// values of KernelRunnerSvc.Placement.
//
// To add one, implement Policy in a file of its own and list it in policies. Then describe it in the doc
// tag of the service's property and in the manual.
package placement

import "github.com/athrun/athrun/internal/device/launch"

// The policies that the service itself chooses, by default or for --device.
const (
	Default  = "adaptive"
	Overflow = "overflow"
	AllGPU   = "gpu"
	AllCPU   = "cpu"
)

// policies is every policy, in the order in which messages list them.
var policies = []struct {
	name string
	make Factory
}{
	{"overflow", newOverflow},
	{"gpu", newGPU},
	{"cpu", newCPU},
	{"adaptive", newAdaptive},
}

// Names lists the policies.
func Names() []string {
	var names []string
	for _, p := range policies {
		names = append(names, p.name)
	}
	return names
}

// Named returns the factory of a policy, or nil if there is none of that name.
func Named(name string) Factory {
	for _, p := range policies {
		if p.name == name {
			return p.make
		}
	}
	return nil
}

// Factory makes a policy. A runner makes one for each kernel and each type of hand-written task.
type Factory func(Job) Policy

// Policy places the tasks of one kernel.
type Policy interface {
	// Place is called once for each task, by many goroutines at once. It must not wait.
	Place(Task) Where
}

// Job is what a policy may ask about the job, once events are running.
type Job interface {
	Threads() int
	// Slots is the most events that may come to be in flight.
	Slots() int
}

// Task is what a policy is told about a task.
type Task struct {
	// Threads is how many a device could give it; 0 for a hand-written task.
	Threads int64
	// Serial differs from one event of a slot to the next; it is 0 outside any event.
	Serial uint64
	// Route is the one that the task follows, or else a new one, which the policy may start.
	Route *launch.Route
}

// Where is a side and, for a device, how long a task may wait for it. A task that a device turns away
// runs on the CPU.
type Where uint8

const (
	// CPU runs the task in its submitter.
	CPU Where = iota
	// DeviceIfFree needs device memory, and a launch that is free or that the task can join.
	DeviceIfFree
	// DeviceIfFits waits for a launch, and for the memory of other events. It needs device memory.
	DeviceIfFits
	// Device waits for whatever the task needs.
	Device
)
