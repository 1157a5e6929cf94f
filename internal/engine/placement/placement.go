// Package placement holds the policies that decide whether a task runs on a device or on the CPU: the
// values of KernelRunnerSvc.Placement.
//
// To add one, implement Policy in a file of its own and list it in policies. Then describe it in the doc
// tag of the service's property and in the manual.
package placement

import "time"

// The policies that the service itself chooses, by default or for --device.
const (
	Default = "overflow"
	AllGPU  = "gpu"
	AllCPU  = "cpu"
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
	Place(Task) Decision
}

// Job is what a policy may ask about the job, once events are running.
type Job interface {
	Threads() int
	Slots() int
}

// Task is what a policy is told about a task.
type Task struct {
	// Indices is the size of the index space; 0 for a hand-written task.
	Indices int64
	// Slot is that of the task's event; 0 outside any event.
	Slot int
}

// Decision is a policy's answer.
type Decision struct {
	Where Where
	// Meter, if set, is told what the task cost. It hears nothing of one that a device turned away.
	Meter Meter
}

// Where is a side and, for a device, how long a task may wait for it. A task that a device turns away
// runs on the CPU.
type Where uint8

const (
	// CPU runs the task in its submitter.
	CPU Where = iota
	// DeviceIfFree needs device memory, and a launch that is free or that the task can join.
	DeviceIfFree
	// DeviceIfRoom needs device memory and room in the queue. The task then waits for a launch.
	DeviceIfRoom
	// Device waits for whatever the task needs.
	Device
)

// Meter takes the measurements that a policy has asked for. Any goroutine may call it.
type Meter interface {
	// RanOnCPU gives the time from the decision to the task's end.
	RanOnCPU(took time.Duration)
	// RanOnDevice gives the time from the decision until the task was staged, and from then to its end.
	RanOnDevice(staging, latency time.Duration)
}
