package engine

import (
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/engine/placement"
)

// record is what a runner knows about one kernel, or one type of hand-written task. Only its counters
// change.
type record struct {
	name   string
	policy placement.Policy
	_      [96]byte // every submitter reads the above
	// Counters are spread over slots, so that workers seldom share a cache line.
	shards [16]struct {
		cpuTasks, cpuThreads atomic.Int64
		_                    [112]byte
	}
	// didNotFit counts the tasks that ran on the CPU for want of device memory.
	didNotFit atomic.Int64
}

// largeTask is the size from which a task's indices are counted. That costs a small one too much.
const largeTask = 256

func (r *record) countCPU(slotIndex int, threads int64) {
	shard := &r.shards[slotIndex%len(r.shards)]
	shard.cpuTasks.Add(1)
	if threads >= largeTask {
		shard.cpuThreads.Add(threads)
	}
}

// onCPU returns how many tasks have run on the CPU, and the total size of the large ones.
func (r *record) onCPU() (tasks, threads int64) {
	for i := range r.shards {
		tasks += r.shards[i].cpuTasks.Load()
		threads += r.shards[i].cpuThreads.Load()
	}
	return tasks, threads
}

// records finds a task's record. After init, only rest changes.
type records struct {
	newPolicy func() placement.Policy
	byID      []*record // the kernels known at the start
	rest      sync.Map  // *launch.Kernel or reflect.Type to *record
}

func (rs *records) init(newPolicy func() placement.Policy) {
	rs.newPolicy = newPolicy
	for _, k := range launch.Kernels() {
		rs.byID = append(rs.byID, &record{name: k.Name, policy: newPolicy()})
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
		r, _ = rs.rest.LoadOrStore(key, &record{name: name, policy: rs.newPolicy()})
	}
	return r.(*record)
}

func (rs *records) all() []*record {
	all := slices.Clone(rs.byID)
	for _, r := range rs.rest.Range {
		all = append(all, r.(*record))
	}
	return all
}
