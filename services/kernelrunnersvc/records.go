package kernelrunnersvc

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/launch"
)

// record is what the runner knows about one kernel, or one type of hand-written task.
type record struct {
	name string
	// Counters are spread over slots, so that workers seldom share a cache line.
	shards [16]struct {
		cpuTasks atomic.Int64
		choices  [4]atomic.Int64
		_        [88]byte
	}
	estimates [65]estimate // by the bit length of a task's size
}

func (r *record) countCPU(slot int) { r.shards[slot%len(r.shards)].cpuTasks.Add(1) }

// usage is a record's share of one device.
type usage struct{ tasks, launches int64 }

type records struct {
	byID []*record // the kernels known at initialisation
	rest sync.Map  // *launch.Kernel or reflect.Type to *record
}

func (rs *records) init() {
	for _, k := range launch.Kernels() {
		rs.byID = append(rs.byID, &record{name: k.Name})
	}
}

func (rs *records) ofKernel(k *launch.Kernel) *record {
	if k.ID < len(rs.byID) {
		return rs.byID[k.ID]
	}
	return rs.other(k, k.Name)
}

func (rs *records) ofType(task interfaces.IKernelTask) *record {
	t := reflect.TypeOf(task)
	return rs.other(t, strings.TrimPrefix(t.String(), "*"))
}

func (rs *records) other(key any, name string) *record {
	r, ok := rs.rest.Load(key)
	if !ok {
		r, _ = rs.rest.LoadOrStore(key, &record{name: name})
	}
	return r.(*record)
}

// Report adds to the summary, as a job may have several runners.
func (s *service) Report(summary *interfaces.Summary) {
	add := func(name, where string, u usage, in, out int64) {
		if u.tasks+in+out == 0 {
			return
		}
		k := summary.Kernels[name]
		if k.Tasks == nil {
			k.Tasks = map[string]int64{}
		}
		k.Tasks[where] += u.tasks
		k.Launches, k.BytesIn, k.BytesOut = k.Launches+u.launches, k.BytesIn+in, k.BytesOut+out
		var launched int64
		for place, tasks := range k.Tasks {
			if place != "cpu" {
				launched += tasks
			}
		}
		k.MeanBatch = float64(launched) / float64(max(k.Launches, 1))
		summary.Kernels[name] = k
		summary.Tasks.All += u.tasks
	}
	all := slices.Clone(s.records.byID)
	for _, r := range s.records.rest.Range {
		all = append(all, r.(*record))
	}
	for _, r := range all {
		for i := range r.shards {
			add(r.name, "cpu", usage{tasks: r.shards[i].cpuTasks.Load()}, 0, 0)
		}
	}
	for _, e := range s.engines {
		e.mu.Lock()
		for r, u := range e.usage {
			if add(r.name, e.label, *u, 0, 0); e.device.Info().GPU {
				summary.Tasks.GPU += u.tasks
			}
		}
		e.mu.Unlock()
		for _, k := range e.target.Uses() {
			if k != nil {
				add(k.Kernel.Name, e.label, usage{}, k.BytesIn.Load(), k.BytesOut.Load())
			}
		}
	}
}

// totals are this runner's. Earlier runs are not counted by runner, so after a resume or a merge they
// are the whole job's.
func (s *service) totals() *interfaces.Summary {
	if job := s.ApplicationMgr.Counts(); job.Events.Resumed > 0 {
		return job
	}
	own := &interfaces.Summary{Kernels: map[string]interfaces.KernelSummary{}}
	s.Report(own)
	return own
}

func (s *service) printTotals() {
	totals := s.totals()
	log := s.Log(nil)
	for _, name := range slices.Sorted(maps.Keys(totals.Kernels)) {
		if k := totals.Kernels[name]; k.Launches > 0 {
			log.Info().Msgf("%s: %d launch(es) of %.1f task(s), %d task(s) on the CPU; %.1f MB in, %.1f MB out",
				name, k.Launches, k.MeanBatch, k.Tasks["cpu"], float64(k.BytesIn)/1e6, float64(k.BytesOut)/1e6)
		}
	}
	log.Info().Msgf("All task(s) executed: %d", totals.Tasks.All)
	log.Info().Msgf("GPU task(s) executed: %d (%d%%)", totals.Tasks.GPU, 100*totals.Tasks.GPU/max(totals.Tasks.All, 1))
}
