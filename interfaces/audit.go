package interfaces

// IAuditor is a service that is told before and after each step of every other component, and each
// execution of an algorithm. List it in ApplicationMgr.ExtSvc. Auditors are initialised first and finalised
// last, after and before only the services that they use, and are told of all that happens in between.
//
// Executions are told of on the algorithm's goroutine, so for several events at once. An error or a panic
// counts as the step's own. If Before fails, the step is not taken, unless it is Stop or Finalize.
type IAuditor interface {
	IService
	// Before is called in the order of ExtSvc.
	Before(Audit) error
	// After is called in the reverse order, whenever Before has succeeded.
	After(Audit) error
}

// Audit describes one step of a component.
type Audit struct {
	// Component is the instance name.
	Component string
	Step      Step
	// Event is set for ExecuteStep.
	Event *Event
	// Err is why the step has failed, and Passed an execution's filter decision. Both are set for After.
	Err    error
	Passed bool
}

// Step is a method that the job calls on a component.
type Step string

// The steps that auditors are told of.
const (
	InitializeStep Step = "Initialize"
	StartStep      Step = "Start"
	ExecuteStep    Step = "Execute"
	StopStep       Step = "Stop"
	FinalizeStep   Step = "Finalize"
)
