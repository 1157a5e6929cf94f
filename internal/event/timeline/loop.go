package timeline

import (
	"sync"
	"time"
)

// Loop is a running event loop.
type Loop struct {
	Threads, Slots int
	// Expected is the number of events to process, or -1 if that is not known.
	Expected int64
	// Ended counts the events so far. Any goroutine may call it.
	Ended func() int64
}

// Watcher is called as the event loop begins, and its result as it ends.
type Watcher func(Loop) (stop func())

// Every calls look periodically, on a goroutine of its own, with the time since now and the events
// that have ended. No call is under way once stop has returned.
func (l Loop) Every(period time.Duration, look func(elapsed time.Duration, ended int64)) (stop func()) {
	began, stopped := time.Now(), make(chan struct{})
	var looking sync.WaitGroup
	looking.Go(func() {
		ticker := time.NewTicker(period)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				ended := l.Ended()
				look(time.Since(began), ended)
			case <-stopped:
				return
			}
		}
	})
	return func() {
		close(stopped)
		looking.Wait()
	}
}
