package placement

import (
	"testing"
	"time"

	"github.com/athrun/athrun/internal/device/launch"
)

type job struct{ threads, slots int }

func (j job) Threads() int { return j.threads }
func (j job) Slots() int   { return j.slots }

// world gives the costs of a route on either side.
type world struct {
	threads           int64
	cpu, submit, wait time.Duration
}

// play places so many routes, tells the policy their costs, and returns how many ran on the device.
func (w world) play(policy Policy, routes int) (onDevice int) {
	for serial := range uint64(routes) {
		var route launch.Route
		cost := launch.Cost{CPU: w.cpu}
		if policy.Place(Task{Threads: w.threads, Serial: serial, Route: &route}) != CPU {
			onDevice++
			cost = launch.Cost{OnDevice: true, Submit: w.submit, Wait: w.wait}
		}
		if route.Now() != 0 {
			policy.(*adaptive).estimateFor(w.threads).Measured(cost)
		}
	}
	return onDevice
}

func TestAdaptiveFindsTheCheaperSide(t *testing.T) {
	const routes, µs = 2000, time.Microsecond
	for name, c := range map[string]struct {
		world
		job
		least, most int
	}{
		"too small to gain":           {world{100, µs, µs, 20 * µs}, job{4, 512}, 1, 2},
		"heavy but narrow":            {world{1000, 3000 * µs, 10 * µs, 2000 * µs}, job{4, 512}, routes - 5, routes},
		"a wait that nothing hides":   {world{1000, 100 * µs, 10 * µs, 500 * µs}, job{4, 1}, 1, 30},
		"a wait that others hide":     {world{1000, 100 * µs, 10 * µs, 500 * µs}, job{4, 512}, routes - 10, routes},
		"wide, and faster on the CPU": {world{1 << 20, 20 * µs, 10 * µs, 90 * µs}, job{4, 4}, settled, 2 * settled},
		"wide and heavy":              {world{1 << 20, 100 * time.Second, 10 * µs, time.Second}, job{4, 8}, routes, routes},
	} {
		if n := c.play(newAdaptive(c.job), routes); n < c.least || n > c.most {
			t.Errorf("%s: %d of %d routes ran on the device; want %d to %d", name, n, routes, c.least, c.most)
		}
	}
}

func TestAdaptiveLeavesADeviceThatFallsBehind(t *testing.T) {
	policy := newAdaptive(job{4, 64})
	w := world{1000, 200 * time.Microsecond, 10 * time.Microsecond, time.Millisecond}
	if n := w.play(policy, 500); n < 490 {
		t.Fatalf("%d of 500 routes ran on a fast device", n)
	}
	w.wait = 100 * time.Millisecond
	if n := w.play(policy, 500); n > 50 {
		t.Errorf("%d of 500 routes ran on a slow device", n)
	}
}

func TestAdaptiveKeepsRareSmallRoutesOnTheCPU(t *testing.T) {
	const µs = time.Microsecond
	w := world{1000, 20 * µs, 2 * µs, 100 * µs}
	if n := w.play(newAdaptive(job{4, 512}), 2000); n < 1900 {
		t.Errorf("%d of 2000 frequent routes ran on the device", n)
	}
	policy, onDevice := newAdaptive(job{4, 512}), 0
	for range 50 {
		time.Sleep(4 * rareGap)
		onDevice += w.play(policy, 1)
	}
	if onDevice > 10 {
		t.Errorf("%d of 50 rare routes ran on the device", onDevice)
	}
}
