// Package engine runs kernel tasks for KernelRunnerSvc. A Runner takes the tasks, and has one engine
// for each device. A task goes through five steps, in one direction:
//
//  1. Submit (submit.go): it joins its event, and waits for the tasks whose arrays it needs.
//  2. Place (package placement, admit.go): a policy chooses a side, and the engine admits the task or
//     turns it away. A task for the CPU runs at once, in its submitter.
//  3. Stage (package launch): its memory is reserved and its copies are planned.
//  4. Launch (queue.go, flight.go): it is queued, and enqueued on a stream with others of its kernel.
//     One such launch, from when it takes a stream until its tasks have finished, is a flight.
//  5. Finish (progress.go, finish.go): the flight's end is noticed, and the task's waiters are woken.
//
// A hand-written task (handwritten.go) moves its own data, and is a flight by itself.
//
// Package launch calls the engine only through launch.Launcher. docs/architecture.md has the lock order.
package engine
