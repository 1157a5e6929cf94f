// Package headroom spaces out garbage collections on many cores.
//
// Go collects garbage whenever the heap has doubled, and stops every thread twice to do so. A job's heap is small,
// so the more cores make garbage, the more of their time they would all stand still. While collections come
// too often, ballast is therefore added to the heap. That is never written, so it takes no memory itself, and
// lets as much more garbage gather.
package headroom

import (
	"cmp"
	"math"
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"
	"weak"

	"github.com/athrun/athrun/internal/wiring"
)

const (
	period = 50 * time.Millisecond
	// mostCollections is how many a period may have without further ballast.
	mostCollections = 1
	// For each thread, the ballast grows by ballastStep at a time, up to mostBallast.
	ballastStep = 4 << 20
	mostBallast = 16 << 20
	// A piece is small because Go clears all of one if any of its memory has been used before.
	ballastPiece = 1 << 20
)

type ballast struct{ pieces [][]byte }

// unused is the latest ballast, until it is collected. The event loop takes over that of the survey of the
// input. If it made its own, Go would clear the old for it, which would then take memory.
var unused atomic.Pointer[weak.Pointer[ballast]]

// Keep holds ballast for so many threads until stop is called.
func Keep(threads int) (stop func()) {
	b := new(ballast)
	if earlier := unused.Swap(nil); earlier != nil {
		b = cmp.Or(earlier.Value(), b)
	}
	ended := make(chan struct{})
	var growing sync.WaitGroup
	growing.Go(func() { b.grow(min(threads, runtime.GOMAXPROCS(0)), countCollections, ended) })
	return func() {
		close(ended)
		growing.Wait()
		unused.Store(new(weak.Make(b)))
	}
}

// grow adds what is needed until ended is closed. collections is countCollections, except in tests.
func (b *ballast) grow(threads int, collections func() uint64, ended <-chan struct{}) {
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	for before := collections(); ; {
		select {
		case <-ended:
			return
		case <-ticker.C:
		}
		if collections()-before > mostCollections && len(b.pieces) < threads*mostBallast/ballastPiece {
			for range threads * ballastStep / ballastPiece {
				b.pieces = append(b.pieces, make([]byte, ballastPiece))
			}
		}
		before = collections()
	}
}

// countCollections stays at 0 under a GOMEMLIMIT, against which ballast would count, and while allocations are audited.
func countCollections() uint64 {
	samples := []metrics.Sample{{Name: "/gc/cycles/automatic:gc-cycles"}, {Name: "/gc/gomemlimit:bytes"}}
	metrics.Read(samples)
	if samples[1].Value.Uint64() != math.MaxInt64 || wiring.AllocationAudits.Load() > 0 {
		return 0
	}
	return samples[0].Value.Uint64()
}
