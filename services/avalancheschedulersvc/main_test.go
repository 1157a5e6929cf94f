package avalancheschedulersvc_test

import (
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/athrun/athrun/core"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// delay shakes up the order in which algorithms end, with and without giving up the worker.
func delay(evt *core.Event) {
	switch n := rand.IntN(64); {
	case n == 0:
		time.Sleep(time.Microsecond)
	case n < 8:
		for began := time.Now(); time.Since(began) < time.Duration(n)*5*time.Microsecond; {
			continue
		}
	case n < 16:
		evt.Block(runtime.Gosched)
	case n < 32:
		runtime.Gosched()
	}
}

// shrunk is full, or a fifth of it under -short.
func shrunk(full int) int {
	if testing.Short() {
		return full / 5
	}
	return full
}

func stacks() string {
	all := make([]byte, 1<<20)
	return string(all[:runtime.Stack(all, true)])
}
