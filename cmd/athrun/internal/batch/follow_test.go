package batch

import (
	"testing"

	"github.com/athrun/athrun/cmd/athrun/internal/batch/engine"
)

func TestAHoldIsShownWhileOtherShardsRun(t *testing.T) {
	for want, held := range map[string]shardState{
		"1 running, 1 waiting; shard 1 cannot start (held: JobHeldAdmin)": {state: waiting, task: engine.Task{Phase: engine.Waiting, Reason: "held: JobHeldAdmin"}},
		"1 running, 1 failed; shard 1 cannot start (requeued held)":       {state: failed, task: engine.Task{Phase: engine.Stuck, Reason: "requeued held"}},
		"1 running, 1 waiting": {state: waiting, detail: "Priority", task: engine.Task{Phase: engine.Waiting, Reason: "Priority"}},
	} {
		if got := progress([]shardState{{state: running}, held}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
