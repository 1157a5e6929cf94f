package auditors

import (
	"cmp"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/wiring"
)

func init() {
	core.Declare("AllocationAuditor", func() *allocationAuditor { return &allocationAuditor{Rows: 10} })
}

// allocationAuditor lets one algorithm run at a time, since Go counts allocations only for the whole process.
// What the input and the output allocate meanwhile is counted too, which blurs small figures.
type allocationAuditor struct {
	core.Service `doc:"lists the algorithms that allocate most; it runs them one at a time"`

	Rows int `doc:"most algorithms to list"`

	turn        sync.Mutex // held from Before to After; guards the rest
	stats       runtime.MemStats
	byAlgorithm map[string]allocations
}

type allocations struct{ executions, objects, bytes uint64 }

var _ interfaces.IAuditor = (*allocationAuditor)(nil)

func (a *allocationAuditor) Initialize() error {
	a.byAlgorithm = map[string]allocations{}
	wiring.AllocationAudits.Add(1)
	return nil
}

func (*allocationAuditor) Finalize() error {
	wiring.AllocationAudits.Add(-1)
	return nil
}

func (a *allocationAuditor) Before(audit interfaces.Audit) error {
	if audit.Step != interfaces.ExecuteStep {
		return nil
	}
	if !a.turn.TryLock() {
		audit.Event.Block(a.turn.Lock)
	}
	runtime.ReadMemStats(&a.stats)
	return nil
}

func (a *allocationAuditor) After(audit interfaces.Audit) error {
	if audit.Step != interfaces.ExecuteStep {
		return nil
	}
	defer a.turn.Unlock()
	objects, bytes := a.stats.Mallocs, a.stats.TotalAlloc
	runtime.ReadMemStats(&a.stats)
	total := a.byAlgorithm[audit.Component]
	total.executions++
	total.objects += a.stats.Mallocs - objects
	total.bytes += a.stats.TotalAlloc - bytes
	a.byAlgorithm[audit.Component] = total
	return nil
}

func (a *allocationAuditor) Stop() error {
	names := slices.SortedFunc(maps.Keys(a.byAlgorithm), func(x, y string) int {
		return cmp.Or(cmp.Compare(a.byAlgorithm[y].bytes, a.byAlgorithm[x].bytes), strings.Compare(x, y))
	})
	names = names[:min(len(names), max(a.Rows, 0))]
	width := len("Algorithm")
	for _, name := range names {
		width = max(width, len(name))
	}
	a.Log(nil).Info().Msgf("%-*s %12s %12s %12s %12s", width, "Algorithm", "Total MiB", "Executions", "Bytes each", "Objects each")
	for _, name := range names {
		t := a.byAlgorithm[name]
		a.Log(nil).Info().Msgf("%-*s %12.1f %12d %12d %12.1f", width, name, float64(t.bytes)/(1<<20), t.executions, t.bytes/t.executions, float64(t.objects)/float64(t.executions))
	}
	return nil
}
