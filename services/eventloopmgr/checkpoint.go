package eventloopmgr

import (
	"time"

	"github.com/athrun/athrun/internal/guard"
)

// checkpointShare keeps checkpoints, with the wait for the events in flight, to one part in this
// many of the loop's time.
const checkpointShare = 20

// checkpoints is the feed's plan for them, guarded by its mu. Times count from the loop's start.
type checkpoints struct {
	interval time.Duration // 0 for never
	next     time.Duration
	saved    int64 // the entry that the last one reached
	// draining means that no event may be claimed until one has been taken; it was set at since.
	draining bool
	since    time.Duration
}

func (c *checkpoints) check(now time.Duration, claimed int64) {
	if c.interval > 0 && now >= c.next && claimed > c.saved && !c.draining {
		c.draining, c.since = true, now
	}
}

// checkpoint takes one. The caller has paused the feed with nothing in flight, and this ends the pause.
func (f *feed) checkpoint() {
	f.loop.elapsed = time.Since(f.began)
	err := guard.Isolate(f.loop.checkpointer.Checkpoint)
	now := time.Since(f.began)

	f.mu.Lock()
	defer f.mu.Unlock()
	c := &f.checkpoints
	c.next = now + max(c.interval, checkpointShare*(now-c.since))
	c.saved = f.claimed
	c.draining = false
	f.paused = false
	f.abortLocked(err)
	f.signal()
}

// congested reports whether the output wants the events in flight to end before more begin.
func (f *feed) congested() bool { return f.loop.checkpointer != nil && f.loop.checkpointer.Congested() }
