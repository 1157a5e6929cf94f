package eventloopmgr

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestDelaysAreReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		interrupted, ended, began := make(chan struct{}), make(chan struct{}), time.Now()
		time.AfterFunc(42*time.Second, func() { close(interrupted) })
		time.AfterFunc(45*time.Second, func() { close(ended) })
		var said []string
		say := func(text string) { said = append(said, fmt.Sprint(time.Since(began), " ", text)) }
		stuckAfter15 := func() int64 { return min(15, int64(time.Since(began).Seconds())) }
		watchDelays(interrupted, ended, stuckAfter15, say, func() { say("slow to stop") })
		want := []string{"30s no progress in input order for 10s", "40s no progress in input order for 20s", "42.2s slow to stop"}
		if !slices.Equal(said, want) {
			t.Errorf("got %q", said)
		}
	})
}
