package interfaces

import "context"

// IComponent is anything that a job file can name. Embedding core.Algorithm, core.Service or
// core.Tool implements it.
type IComponent interface {
	// Name is the instance name, as typed in the job file.
	Name() string
}

// IService is a component that serves the whole job.
type IService interface{ IComponent }

// IAlgorithm is a component that runs once for each event that reaches it.
type IAlgorithm interface {
	IComponent
	// Execute is called for several events at once, unless Cardinality says otherwise. An error
	// or a panic fails the event.
	Execute(evt *Event) error
}

// The life cycle, each step of which is optional. Every component is validated, then every one
// initialised, then every one started, each after the services and tools that it uses. Stop and
// Finalize run in the reverse order for whatever was started or initialised, also after a failure.
type (
	// IValidator checks its properties. It must have no effect outside the component. Services
	// and tools are injected but not initialised, and handles may still be added.
	IValidator interface{ Validate() error }
	// IInitializer acquires what the component needs. If it fails, Finalize is not called.
	IInitializer interface{ Initialize() error }
	// IStarter runs last before the first event. If it fails, Stop is not called.
	IStarter interface{ Start() error }
	// IStopper runs after the last event. Accumulators hold their totals by then.
	IStopper interface{ Stop() error }
	// IFinalizer releases what Initialize acquired.
	IFinalizer interface{ Finalize() error }
)

// The same steps with a context, for those that may wait. Each is called in place of its plain form.
// The context ends when the step returns, after ApplicationMgr.StepTimeout, or on a signal. A signal that has
// ended the event loop does not end those of StopContext and FinalizeContext, so that they can tidy up.
type (
	// IContextInitializer is like IInitializer.
	IContextInitializer interface {
		InitializeContext(ctx context.Context) error
	}
	// IContextStarter is like IStarter.
	IContextStarter interface {
		StartContext(ctx context.Context) error
	}
	// IContextStopper is like IStopper.
	IContextStopper interface {
		StopContext(ctx context.Context) error
	}
	// IContextFinalizer is like IFinalizer.
	IContextFinalizer interface {
		FinalizeContext(ctx context.Context) error
	}
)

// IContextAlgorithm is an algorithm that may wait for long, as on a server. It needs no Execute.
type IContextAlgorithm interface {
	IComponent
	// ExecuteContext is like Execute. The context ends on a signal, or after AvalancheSchedulerSvc.Timeout.
	// An error after a signal ends the job, so that the event is not skipped but processed on resuming.
	ExecuteContext(ctx context.Context, evt *Event) error
}

// IReporter is a service with something to add to the job's summary.
type IReporter interface {
	// Report is called for each checkpoint, and after Finalize. It is also called when the job was
	// refused or abandoned, so the service may not have been initialised, or may still be running.
	Report(summary *Summary)
}
