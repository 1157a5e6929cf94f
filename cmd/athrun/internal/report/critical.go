package report

import (
	"cmp"
	"slices"

	"github.com/athrun/athrun/cmd/athrun/internal/flowgraph"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/amount"
	"github.com/athrun/athrun/internal/draw/plotting"
)

// The schedule's picture, in pixels.
const (
	scheduleWidth = 1080
	pathHeight    = 30
	laneHeight    = 18
	maxLanes      = 14
	narrowestBar  = 2
	// glyphWidth is generous for the page's small sans-serif text.
	glyphWidth = 6.8
)

// criticalPath is the mean event on unlimited workers.
type criticalPath struct {
	// Length is the seconds along the path, and Total those of all algorithms.
	Length, Total, Speedup float64
	Steps                  []bar
	// Others are the algorithms off the path, less some Omitted that are too short or too many.
	Others  []bar
	Omitted int
	Ticks   []tick
	W, H    float64
}

// bar is an algorithm in the schedule.
type bar struct {
	Node           int
	Name, Label    string
	Start, Seconds float64
	X, Y, W, H     float64
	// Share is its length beside the longest on the path.
	Share float64
}

func findCriticalPath(g *interfaces.Graph, times []float64) *criticalPath {
	schedule := flowgraph.Earliest(g, times)
	if schedule.Length <= 0 {
		return nil
	}
	c := &criticalPath{Length: schedule.Length, W: scheduleWidth}
	barOf := func(i int) bar {
		b := bar{Node: i, Name: g.Nodes[i].Name, Start: schedule.Start[i], Seconds: times[i]}
		b.X, b.W = c.W*b.Start/c.Length, c.W*b.Seconds/c.Length
		if room := int((b.W - 8) / glyphWidth); room >= min(5, len(b.Name)) {
			b.Label = shorten(b.Name, room)
		}
		return b
	}
	var longest float64
	for _, i := range schedule.Path {
		longest = max(longest, times[i])
	}
	onPath := make([]bool, len(times))
	for _, i := range schedule.Path {
		b := barOf(i)
		b.H, b.Share, onPath[i] = pathHeight-4, share(b.Seconds, longest), true
		c.Steps = append(c.Steps, b)
	}
	var others []bar
	for i, seconds := range times {
		c.Total += seconds
		if seconds > 0 && !onPath[i] {
			others = append(others, barOf(i))
		}
	}
	c.pack(others)
	c.Speedup = c.Total / c.Length
	for _, t := range (plotting.Scale{High: c.Length}).Ticks(tickSteps) {
		if t.Label != "" {
			c.Ticks = append(c.Ticks, tick{c.W * t.Value / c.Length, amount.Seconds(t.Value)})
		}
	}
	return c
}

// pack puts each bar, the longest first, in the first lane with room.
func (c *criticalPath) pack(bars []bar) {
	slices.SortStableFunc(bars, func(a, b bar) int { return cmp.Compare(b.Seconds, a.Seconds) })
	var lanes [maxLanes][]bar
	c.H = pathHeight
	for _, b := range bars {
		const touch = 1e-6
		lane := slices.IndexFunc(lanes[:], func(taken []bar) bool {
			return !slices.ContainsFunc(taken, func(t bar) bool { return t.X+touch < b.X+b.W && b.X+touch < t.X+t.W })
		})
		if lane < 0 || b.W < narrowestBar {
			c.Omitted++
			continue
		}
		b.Y, b.H = float64(pathHeight+lane*laneHeight), laneHeight-2
		lanes[lane], c.Others, c.H = append(lanes[lane], b), append(c.Others, b), max(c.H, b.Y+laneHeight)
	}
}

// ViewHeight adds the room for the ticks.
func (c *criticalPath) ViewHeight() float64 { return c.H + 26 }
