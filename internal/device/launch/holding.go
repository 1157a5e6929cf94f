package launch

import (
	"errors"
	"runtime"
	"slices"
	"sync/atomic"
)

// Hand-written code that enqueues work holds a launch meanwhile, so a task that it waited for might never
// start. It may wait through calls that know no event, which leaves only its stack to go by.

// ErrHoldsLaunch refuses a wait, or a new task, to such code.
var ErrHoldsLaunch = errors.New("a hand-written task cannot wait for or submit another while it enqueues its work, since it holds a launch; " +
	"call Host or Wait before you submit it, or list the array in a device.Work")

// holders counts the calls of HoldLaunch. While there are none, no stack is looked at.
var holders atomic.Int32

// HoldLaunch calls code that holds a launch.
//
//go:noinline
func HoldLaunch(enqueue func() error) error {
	holders.Add(1)
	defer holders.Add(-1)
	return enqueue()
}

// inHoldLaunch is the address to which that code returns.
var inHoldLaunch = func() uintptr {
	var caller [1]uintptr
	_ = HoldLaunch(func() error {
		runtime.Callers(2, caller[:])
		return nil
	})
	return caller[0]
}()

// HoldsLaunch reports whether the caller was called by HoldLaunch.
func HoldsLaunch() bool { return holders.Load() > 0 && calledByHoldLaunch() }

func calledByHoldLaunch() bool {
	var callers [64]uintptr
	for skip := 0; ; skip += len(callers) {
		n := runtime.Callers(skip, callers[:])
		if slices.Contains(callers[:n], inHoldLaunch) {
			return true
		}
		if n < len(callers) {
			return false
		}
	}
}
