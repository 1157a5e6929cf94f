package eventloopmgr

import (
	"math"
	"runtime"
	"runtime/metrics"
	"time"

	"github.com/athrun/athrun/internal/wiring"
)

// Go collects garbage whenever the heap has doubled, and stops every thread twice to do so. A job's heap is small,
// so the more cores make garbage, the more of their time they would all stand still. While collections come
// too often, the loop therefore adds ballast to the heap. That is never written, so it takes no memory itself, and
// lets as much more garbage gather.

const (
	headroomPeriod = 50 * time.Millisecond
	// mostCollections is how many a period may have without further ballast.
	mostCollections = 1
	// For each thread, the ballast grows by ballastStep at a time, up to mostBallast.
	ballastStep = 4 << 20
	mostBallast = 16 << 20
	// A piece is small because Go clears all of one if any of its memory has been used before.
	ballastPiece = 1 << 20
)

// keepHeadroom holds ballast until ended is closed. collections is countCollections, except in tests.
func keepHeadroom(threads int, collections func() uint64, ended <-chan struct{}) (bytes int) {
	var ballast [][]byte
	ticker := time.NewTicker(headroomPeriod)
	defer ticker.Stop()
	for before := collections(); ; {
		select {
		case <-ended:
			runtime.KeepAlive(ballast)
			return len(ballast) * ballastPiece
		case <-ticker.C:
		}
		if collections()-before > mostCollections && len(ballast) < threads*mostBallast/ballastPiece {
			for range threads * ballastStep / ballastPiece {
				ballast = append(ballast, make([]byte, ballastPiece))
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
