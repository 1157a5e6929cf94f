package eventloopmgr

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/athrun/athrun/internal/headroom"
	"github.com/athrun/athrun/internal/wiring"
)

const (
	// slowStop is how long an interrupted loop may take to end before it says what it waits for.
	slowStop = 200 * time.Millisecond
	// namedExecutions is the most executions that one message lists.
	namedExecutions = 8
)

// schedule runs the scheduler, and meanwhile shares out overdue events and explains any delay.
func (s *service) schedule(ctx context.Context) error {
	defer headroom.Keep(s.feed.threads)()
	ended := make(chan struct{})
	var watching sync.WaitGroup
	defer watching.Wait()
	defer close(ended)
	watching.Go(func() { s.feed.keepTime(ended) })
	watching.Go(func() {
		watchDelays(ctx.Done(), ended, s.feed.oldest, func(delay string) {
			s.Log(nil).Info().Msgf("Processed %d events; %s. %s", s.feed.ended(), delay, s.describeRunning())
		}, func() {
			s.Log(nil).Warn().Msgf("Waiting to stop. %s", s.describeRunning())
		})
	})
	return s.Scheduler.Run(s.feed)
}

// watchDelays calls stalled for each progressPeriod in which the oldest unfinished event stays the same,
// as then no other progress message comes, and slowToStop if the loop outlasts an interruption.
func watchDelays(interrupted, ended <-chan struct{}, oldest func() int64, stalled func(delay string), slowToStop func()) {
	ticker := time.NewTicker(progressPeriod)
	defer ticker.Stop()
	var overdue <-chan time.Time
	entry, waited := oldest(), time.Duration(0)
	for {
		select {
		case <-ended:
			return
		case <-interrupted:
			interrupted, overdue = nil, time.After(slowStop)
		case <-overdue:
			slowToStop()
		case <-ticker.C:
			now := oldest()
			if now != entry {
				entry, waited = now, 0
				continue
			}
			waited += progressPeriod
			stalled(fmt.Sprintf("no progress in input order for %v", waited))
		}
	}
}

func (s *service) describeRunning() string {
	overseer, ok := s.Scheduler.(wiring.Overseer)
	if !ok {
		return s.Scheduler.Name() + " does not say what is running"
	}
	running := overseer.Running()
	if len(running) == 0 {
		return "No algorithm is running: the wait is for the input, the output, a listener or a kernel task"
	}
	var names []string
	for _, e := range running[:min(len(running), namedExecutions)] {
		names = append(names, fmt.Sprintf("%s in event %d", e.Algorithm, e.Entry))
	}
	more := len(running) - len(names)
	if more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return "Running: " + strings.Join(names, ", ")
}
