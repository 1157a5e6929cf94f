// Package engine runs kernel tasks for KernelRunnerSvc. A Runner takes the tasks, and has one engine
// for each device. A task goes through five steps, in one direction:
//
//  1. Submit (submit.go): it joins its event.
//  2. Place (package placement, admit.go): a policy chooses a side, and the engine admits the task or
//     turns it away. A task for the CPU runs in its submitter, once its arrays are ready.
//  3. Stage (package launch): its memory is reserved, its copies are planned, and it joins its event's chain.
//  4. Launch (queue.go, flight.go): the chain is closed by a waiter or the sweeper (sweep.go), queued, and
//     enqueued on a stream with others. That, from taking the stream until the tasks have finished, is a flight.
//  5. Finish (progress.go, finish.go): the flight's end is noticed, and the chains' waiters are woken.
//
// A hand-written task (handwritten.go) moves its own data, and is a flight by itself. window.go finds how many
// events to keep in flight, and advice.go says what has slowed a job.
//
// Package launch calls the engine only through launch.Launcher. docs/architecture.md has the lock order.
package engine
