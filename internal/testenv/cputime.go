package testenv

import (
	"syscall"
	"testing"
	"time"
)

// CPUTime is the user and system time that the process has had. Other work on the machine disturbs it
// less than it does the clock, so benchmarks that compare two implementations report it.
func CPUTime(t testing.TB) time.Duration {
	t.Helper()
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		t.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
