package kernelrunnersvc

import (
	"reflect"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/twin"
	"github.com/athrun/athrun/internal/wiring"
)

// compile loads the job's kernels, in parallel. Devices take turns, so that those of one kind find
// the code in the cache.
func (s *service) compile(devices []*interfaces.Device) error {
	began, programs := time.Now(), launch.Programs(unusedPackages(s.ApplicationMgr.Graph())...)
	for _, d := range devices {
		var group errgroup.Group
		group.SetLimit(runtime.GOMAXPROCS(0))
		for _, p := range programs {
			group.Go(func() error {
				_, err := twin.Device(d).Load(p)
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
	}
	s.Log(nil).Info().Msgf("Loaded %d kernel(s) in %.3f s", len(programs), time.Since(began).Seconds())
	return nil
}

// unusedPackages names the packages that declare algorithms, none of which the job has. Should one of
// their kernels be run after all, it is compiled then.
func unusedPackages(graph *interfaces.Graph) (unused []string) {
	packageOf := func(pointer reflect.Type) string {
		name, _, _ := strings.Cut(pointer.Elem().String(), ".")
		return name
	}
	used := map[string]bool{}
	for _, node := range graph.Nodes {
		if t, declared := wiring.Lookup(node.Type); declared {
			used[packageOf(t.Go)] = true
		}
	}
	for _, t := range wiring.Types() {
		if name := packageOf(t.Go); t.Kind == wiring.Algorithm && !used[name] && !slices.Contains(unused, name) {
			unused = append(unused, name)
		}
	}
	return unused
}
