// Package launch is the machinery behind kernel.Array and kernel.Task: where an array's bytes are,
// which task is still using them, and what must move for a task to run on a device or the CPU.
//
// It decides nothing and starts no goroutine. A runner calls, in this order:
//
//	Task.Begin      joins the task to its event, and waits for the tasks before it
//	Task.Stage      reserves its memory on a Target, and plans its copies
//	Batch.Enqueue   puts the copies and one launch for several tasks on a stream
//	Batch.Complete  finishes them, once the stream has drained
//
// or, for the CPU, Task.Begin, Task.RunCPU and Task.Finish. The package calls a runner only through
// Launcher and Pending.
package launch
