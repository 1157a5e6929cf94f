// Package launch is the machinery behind kernel.Array and kernel.Task: where each range of an array is,
// which task is still using it, and what must move for a task to run on a device or the CPU.
//
// It chooses no side and starts no goroutine. A runner calls, in this order:
//
//	Task.Begin      joins the task to its event
//	Task.Stage      reserves its memory on a Target, plans its copies, and adds it to the event's Chain
//	Batch.Enqueue   puts the copies and launches of several closed chains on a stream
//	Batch.Complete  finishes them, once the stream has drained
//
// or, for the CPU, Task.Begin, Task.RunCPU and Task.Finish. The package calls a runner only through
// Launcher, Pending and Meter.
package launch
