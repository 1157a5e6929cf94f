package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/athrun/athrun/cmd/athrun/internal/flowgraph"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/amount"
	"github.com/athrun/athrun/internal/event/timeline"
)

// share is a part of a whole in per cent, for the length of a bar.
func share(part, whole float64) float64 {
	if whole <= 0 {
		return 0
	}
	return min(100, 100*part/whole)
}

type cutRow struct {
	interfaces.AlgorithmSummary
	Name, Mode string // Mode is that of a sequence
	Depth      int
	// Efficiency is of the executions, and Overall and the bars are of all events, or of all views.
	Efficiency, Overall   string
	PassedBar, StoppedBar float64
}

// cutFlow follows the control flow. A shared sequence shows its members only the first time.
func cutFlow(g *interfaces.Graph, s *interfaces.Summary) (rows []cutRow) {
	expanded := map[int]bool{}
	var list func(nodes []int, depth int, read float64)
	list = func(nodes []int, depth int, read float64) {
		for _, i := range nodes {
			node := &g.Nodes[i]
			row := cutRow{AlgorithmSummary: s.Algorithms[node.Name], Name: node.Name, Depth: depth}
			executed, passed := float64(row.Executed), float64(row.Passed)
			row.Efficiency, row.Overall = amount.Percent(passed, executed), amount.Percent(passed, read)
			row.PassedBar, row.StoppedBar = share(passed, read), share(executed-passed, read)
			if node.Sequence != nil {
				row.Mode = flowgraph.Mode(node.Sequence)
			} else if node.Views != nil {
				row.Mode = flowgraph.ViewsMode(node.Views)
			}
			rows = append(rows, row)
			if expanded[i] {
				continue
			}
			expanded[i] = true
			if node.Views != nil {
				list(node.Below(), depth+1, float64(s.Algorithms[g.Nodes[node.Views.Run].Name].Executed))
			} else {
				list(node.Below(), depth+1, read)
			}
		}
	}
	list(g.Top, 0, float64(s.Events.Read))
	return rows
}

type timeRow struct {
	interfaces.AlgorithmSummary
	Name, Type string
	// Mean and MeanWait are of an execution, and All is the working time of all algorithms together.
	Mean, MeanWait, All float64
	// Each bar has a scale of its own: with many events in flight, waits would dwarf the work.
	WorkingBar, WaitingBar float64
}

// timeRows lists the algorithms that ran, those that worked longest first.
func timeRows(g *interfaces.Graph, s *interfaces.Summary) (rows []timeRow) {
	var all, longestWait float64
	for _, node := range g.Nodes {
		if a := s.Algorithms[node.Name]; node.Sequence == nil && a.Executed+a.Repeated > 0 {
			a.Executed += a.Repeated
			n := float64(a.Executed)
			rows = append(rows, timeRow{AlgorithmSummary: a, Name: node.Name, Type: node.Type, Mean: a.Seconds / n, MeanWait: a.WaitSeconds / n})
			all, longestWait = all+a.Seconds, max(longestWait, a.WaitSeconds)
		}
	}
	slices.SortStableFunc(rows, func(a, b timeRow) int {
		return cmp.Or(cmp.Compare(b.Seconds, a.Seconds), cmp.Compare(b.WaitSeconds, a.WaitSeconds))
	})
	for i := range rows {
		r := &rows[i]
		r.All, r.WorkingBar, r.WaitingBar = all, share(r.Seconds, rows[0].Seconds), share(r.WaitSeconds, longestWait)
	}
	return rows
}

// Waiting is the time that a mean event spends in algorithms without a worker.
func (p *page) Waiting() (seconds float64) {
	for _, row := range p.Times {
		seconds += row.WaitSeconds / float64(p.Summary.Events.Read)
	}
	return seconds
}

// timesPerEvent spreads each algorithm's time, waits included, over all events.
func timesPerEvent(g *interfaces.Graph, s *interfaces.Summary) []float64 {
	times := make([]float64, len(g.Nodes))
	for i, node := range g.Nodes {
		a := s.Algorithms[node.Name]
		times[i] = (a.Seconds + a.WaitSeconds) / float64(max(1, s.Events.Read))
	}
	return times
}

type kernelRow struct {
	interfaces.KernelSummary
	Name string
	// The tasks by place. Imitated ones ran on a host device, which is no GPU.
	GPU, Imitated, CPU          int64
	GPUBar, ImitatedBar, CPUBar float64
}

func kernelRows(s *interfaces.Summary) (rows []kernelRow) {
	for _, name := range slices.Sorted(maps.Keys(s.Kernels)) {
		row := kernelRow{KernelSummary: s.Kernels[name], Name: name}
		for place, tasks := range row.Tasks {
			switch {
			case place == "cpu":
				row.CPU += tasks
			case strings.HasPrefix(place, "gpu"):
				row.GPU += tasks
			default:
				row.Imitated += tasks
			}
		}
		all := float64(row.GPU + row.Imitated + row.CPU)
		row.GPUBar, row.ImitatedBar, row.CPUBar = share(float64(row.GPU), all), share(float64(row.Imitated), all), share(float64(row.CPU), all)
		rows = append(rows, row)
	}
	return rows
}

// Imitated reports whether any task ran on a host device.
func (p *page) Imitated() bool {
	return slices.ContainsFunc(p.Kernels, func(k kernelRow) bool { return k.Imitated > 0 })
}

type deviceUse struct {
	timeline.DeviceUse
	// Kernels and Copies are the seconds of all streams together, and Loop those of the event loop.
	Kernels, Copies, Loop float64
	Rows                  []workRow
}

type workRow struct {
	timeline.WorkTotal
	Seconds, Mean, Bar float64
	BytesPerSecond     int64
}

func deviceUses(devices []timeline.DeviceUse, loop float64) (uses []deviceUse) {
	for _, d := range devices {
		use := deviceUse{DeviceUse: d, Loop: loop}
		for _, w := range d.Work {
			row := workRow{WorkTotal: w, Seconds: w.Time.Seconds()}
			row.Mean, row.Bar = row.Seconds/float64(w.Count), share(row.Seconds, d.Work[0].Time.Seconds())
			if !w.Copy {
				use.Kernels += row.Seconds
			} else {
				use.Copies += row.Seconds
			}
			if w.Copy && row.Seconds > 0 {
				row.BytesPerSecond = int64(float64(w.Bytes) / row.Seconds)
			}
			use.Rows = append(use.Rows, row)
		}
		uses = append(uses, use)
	}
	return uses
}
