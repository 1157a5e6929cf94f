package headroom

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestBallastFollowsTheRateOfCollections(t *testing.T) {
	for interval, want := range map[time.Duration]int{time.Second: 0, period: 0, time.Millisecond: 2 * mostBallast} {
		synctest.Test(t, func(t *testing.T) {
			began, ended := time.Now(), make(chan struct{})
			time.AfterFunc(10*time.Second, func() { close(ended) })
			var b ballast
			b.grow(2, func() uint64 { return uint64(time.Since(began) / interval) }, ended)
			if got := len(b.pieces) * ballastPiece; got != want {
				t.Errorf("a collection every %v led to %d bytes, want %d", interval, got, want)
			}
		})
	}
}
