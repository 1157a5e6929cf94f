package launch

import (
	"fmt"
	"sync/atomic"

	"github.com/athrun/athrun/internal/event/slot"
)

var watchingTasks atomic.Bool

// WatchTasks makes every later event of the process fail if a task was made to write one of its arrays
// and never executed. Ordinary jobs do without: it takes a lock for each array, and a program may
// drop a task on purpose.
func WatchTasks() { watchingTasks.Store(true) }

// output is an array that a task was made to write.
type output struct {
	task  *Task
	arg   int
	owner *string
}

// noteOutput lists argument i with its array's event, if the task writes it.
func (t *Task) noteOutput(i int) {
	v := t.args[i]
	b := v.buffer
	if b == nil || b.constant != nil || b.arena == &loose || t.kernel.Slices[i].Access&(Write|Atomic) == 0 {
		return
	}
	b.arena.mu.Lock()
	defer b.arena.mu.Unlock()
	if b.generation == v.generation {
		b.arena.outputs = append(b.arena.outputs, output{t, i, b.owner})
	}
}

// forgotten reports the first of the event's tasks that was not executed.
func (a *Arena) forgotten() error {
	for _, o := range a.outputs {
		if o.task.arena == nil {
			k := o.task.kernel
			return Blame(slot.Execution{Algorithm: o.owner}, fmt.Errorf("a task of kernel %s was made but never executed, so %s was not written; give it to KernelRunnerSvc.Execute", k.Name, k.Slices[o.arg].Name))
		}
	}
	return nil
}
