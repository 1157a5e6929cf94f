package eventloopmgr_test

import (
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/services/internal/jobtest"
)

// draws returns what two algorithms draw, by "name entry".
func draws(t *testing.T, ids []interfaces.EventID, assignments ...string) map[string]string {
	t.Helper()
	var mu sync.Mutex
	drawn := map[string]string{}
	job := jobtest.Job{YAML: "ApplicationMgr: {TopAlg: [Probe/A, Probe/B]}", Execute: func(p *jobtest.Probe, evt *core.Event) error {
		first := evt.Random().Uint64()
		evt.Block(runtime.Gosched)
		text := fmt.Sprintf("%016x %016x %016x %v %d", first, evt.Random().Uint64(), evt.Random().Uint64(), evt.Random().Float64(), evt.Random().IntN(1000))
		mu.Lock()
		defer mu.Unlock()
		drawn[fmt.Sprint(p.Name(), " ", evt.Entry())] = text
		return nil
	}}
	if ids != nil {
		job.Blocks = []*jobtest.Block{{IDs: ids}}
	}
	job.Run(t, assignments...).Succeeded(t)
	return drawn
}

func TestRandomNumbersDoNotDependOnTiming(t *testing.T) {
	serial := draws(t, nil, jobtest.Events(500), jobtest.Threads(1), jobtest.Slots(1))
	if distinct := len(slices.Compact(slices.Sorted(maps.Values(serial)))); distinct != 1000 {
		t.Errorf("only %d of 1000 sequences differ", distinct)
	}
	parts := draws(t, nil, jobtest.Events(200), jobtest.Threads(8))
	maps.Copy(parts, draws(t, nil, jobtest.Events(300), "ApplicationMgr.SkipEvents=200", "ApplicationMgr.TopAlg=[Probe/B, Probe/A]", "A.Cardinality=3"))
	if !maps.Equal(serial, parts) {
		t.Error("two parallel shards draw other numbers than one serial job")
	}
}

// The last repeats the first, and each of the others differs from it in one number.
var pinnedIDs = []interfaces.EventID{{Run: 1, Lumi: 2, Event: 3}, {Run: 9, Lumi: 2, Event: 3}, {Run: 1, Lumi: 9, Event: 3}, {Run: 1, Lumi: 2, Event: 3 + 1<<40}, {Run: 1, Lumi: 2, Event: 3}}

func TestRandomNumbersArePinned(t *testing.T) {
	numbered, byEntry := draws(t, pinnedIDs), draws(t, pinnedIDs, "ApplicationMgr.RandomByEntry=true")
	if numbered["A 0"] != numbered["A 4"] || len(slices.Compact(slices.Sorted(maps.Values(numbered)))) != 8 {
		t.Errorf("the numbers do not follow run, luminosity block and event: %v", numbered)
	}
	if !maps.Equal(byEntry, draws(t, nil, jobtest.Events(5))) {
		t.Error("RandomByEntry differs from input without numbers")
	}
	var got strings.Builder
	for i, drawn := range []map[string]string{numbered, byEntry, draws(t, pinnedIDs, "ApplicationMgr.RandomSeed=12345678901234")} {
		for _, key := range slices.Sorted(maps.Keys(drawn)) {
			fmt.Fprintln(&got, []string{"numbered", "by-entry", "seeded"}[i], key, drawn[key])
		}
	}
	if want, err := os.ReadFile("testdata/random_v1.txt"); got.String() != string(want) {
		t.Errorf("users' results depend on testdata/random_v1.txt (%v), but the numbers are now\n%s", err, &got)
	}
}
