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
// Package launch calls the engine only through launch.Launcher.
//
// A task that faults sets a word on the device, which makes the later kernels of its chain return at once. Kernels
// that the first release generated do not look at it, so each starts a new chain, which the engine holds until the
// one before has ended. Before a task whose lengths only the device knows, a small kernel writes them into its
// parameter block (patch.go in package launch).
//
// # Lock order
//
//  1. launch.Arena.mu, for one event's arrays.
//  2. The mu of one engine, or of one constant array.
//  3. gpu.Device.copyMu, then gpu.Stream.syncMu, then gpu.Stream.mu.
//  4. gpu.Event.mu, gpu.Pool.mu, gpu.Cache.mu or launch.Latch.mu.
//  5. The scheduler's locks, to give up a worker or to wake a waiter.
//
// None is held while waiting for a task or for a worker. A function that would have to wait returns what to wait for,
// and its caller waits and tries again.
package engine
