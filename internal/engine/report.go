package engine

import "github.com/athrun/athrun/interfaces"

// cpuLabel is the summary's name for the CPU, beside the devices' labels.
const cpuLabel = "cpu"

// usage is what one kernel has done on the CPU or on one device.
type usage struct{ tasks, launches, bytesIn, bytesOut int64 }

// Report adds the runner's counts to a summary, as a job may have several runners.
func (r *Runner) Report(summary *interfaces.Summary) {
	for _, rec := range r.records.all() {
		tasks, _ := rec.onCPU()
		addUsage(summary, rec.name, cpuLabel, usage{tasks: tasks})
	}
	for _, e := range r.engines {
		e.report(summary)
	}
}

func (e *engine) report(summary *interfaces.Summary) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for rec, u := range e.usage {
		addUsage(summary, rec.name, e.label, *u)
		if e.device.Info().GPU {
			summary.Tasks.GPU += u.tasks
		}
	}
	for _, k := range e.target.Uses() {
		if k != nil {
			addUsage(summary, k.Kernel.Name, e.label, usage{bytesIn: k.BytesIn.Load(), bytesOut: k.BytesOut.Load()})
		}
	}
}

func addUsage(summary *interfaces.Summary, kernelName, label string, u usage) {
	if u == (usage{}) {
		return
	}
	k := summary.Kernels[kernelName]
	if k.Tasks == nil {
		k.Tasks = map[string]int64{}
	}
	k.Tasks[label] += u.tasks
	k.Launches += u.launches
	k.BytesIn += u.bytesIn
	k.BytesOut += u.bytesOut
	var launched int64
	for place, tasks := range k.Tasks {
		if place != cpuLabel {
			launched += tasks
		}
	}
	k.MeanBatch = float64(launched) / float64(max(k.Launches, 1))
	summary.Kernels[kernelName] = k
	summary.Tasks.All += u.tasks
}
