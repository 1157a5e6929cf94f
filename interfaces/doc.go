// Package interfaces holds athrun's contracts: what an algorithm, a service and a kernel task are,
// and what each standard service offers. Services know each other only through it, so a job file
// can put a user's type in the place of any of them.
//
// Interfaces that users implement stay as they are; new abilities come as optional interfaces.
// [IApplicationMgr] is not one of them, and may gain methods. Structs may gain fields, so name those
// that you set.
//
// # Replacing a standard service
//
// Declare a type that embeds core.Service, and list it under the standard name, as in ExtSvc: [MyLoop/EventLoopMgr].
// ApplicationMgr is the job itself, and cannot be replaced.
//
//   - EventLoopMgr is an [IEventLoopMgr], with an [IEventFeed] for the scheduler. It opens the selector in Start,
//     between an [ICheckpointer]'s Remaining and InputOpened. It calls Load, Settle and End of [EventSlot] for every
//     event, and fires EventsRetired in input order.
//   - AvalancheSchedulerSvc is an [IScheduler]. It follows the graph, and runs algorithms with Node.Execute between
//     the feed's Next and Done. It has one Event for each slot, so it runs one algorithm of an event at a time.
//   - EventDataSvc is an [IEventDataSvc]. It makes each slot once, with ApplicationMgr.NewSlot.
//   - PrecedenceSvc is an [IPrecedenceSvc]. It orders producers before their consumers.
//   - IncidentSvc is an [IIncidentSvc]. It accepts listeners from before Initialize, and allows Fire for several
//     events at once.
//   - EventSelector is an [IEventSelector]. It puts columns with core.ColumnOut, and is an [IInputCatalog] if streams
//     are to copy columns that no algorithm reads.
//   - KernelRunnerSvc is an [IKernelRunnerSvc]. It calls each task's Execute, and its Finished once the work has
//     ended.
//   - StreamPoolSvc is an [IStreamPoolSvc]. It opens its devices with package core/device in Initialize.
//   - MessageSvc is an [IMessageSvc]. It gives loggers as soon as it is validated.
//   - OutputSvc is an [IOutputSvc]. Streams work with that alone, but the job then has no checkpoints. One that takes
//     checkpoints must be an [IStreamCheckpointer], so that they hold the streams' events.
//   - HistogramSvc needs no interface. It finds the histograms in ApplicationMgr.Accumulators, and declares its files
//     to OutputSvc.
//   - CPUCrunchSvc has a method Scale() float64.
package interfaces
