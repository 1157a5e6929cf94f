package eventloopmgr_test

import (
	"os"
	"runtime"
	"testing"

	"go.uber.org/goleak"

	"github.com/athrun/athrun/cmd/athrun/cli"
)

// beAthrun is the variable that makes the test binary run the command line.
const beAthrun = "EVENTLOOPMGR_TEST_MAIN"

func TestMain(m *testing.M) {
	if os.Getenv(beAthrun) != "" {
		cli.Main()
	}
	goleak.VerifyTestMain(m)
}

func stacks() string {
	all := make([]byte, 1<<20)
	return string(all[:runtime.Stack(all, true)])
}
