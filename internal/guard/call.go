package guard

import (
	"fmt"
	"runtime/debug"
	"strings"
)

// Call runs f and returns its panic as an error. It does not allocate, so it suits every event, but
// runtime.Goexit in f ends the calling goroutine, whose owner must notice that: see Watch.
func Call(f func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = Recovered(value)
		}
	}()
	return f()
}

// Isolate runs f on a goroutine of its own and waits for it, so that runtime.Goexit, which t.Fatal
// calls, becomes an error as a panic does. It costs about a microsecond.
func Isolate(f func() error) error {
	result := make(chan error, 1)
	go Watch(f, func(err error) { result <- err })
	return <-result
}

// Watch runs f and then calls ended, once, however f ends: with its error, its panic or its call of
// runtime.Goexit. In the last case Watch does not return, so it should be all that a goroutine does.
func Watch(f func() error, ended func(error)) {
	var err error
	returned := false
	defer func() {
		if !returned {
			err = Recovered(recover())
		}
		ended(err)
	}()
	err = f()
	returned = true
}

// failure is the panic of Fail.
type failure struct{ error }

// Fail is how a call that returns no error, such as a handle's Get, fails the event. It panics, and
// the error is reported without a stack.
func Fail(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

// Recovered explains why a function did not return. Call it from a deferred function with the value
// of recover, which is nil after runtime.Goexit.
func Recovered(value any) error {
	switch value := value.(type) {
	case nil:
		return fmt.Errorf("runtime.Goexit was called:\n%s", stackBelow("\nruntime.Goexit("))
	case failure:
		return value.error
	default:
		return fmt.Errorf("panic: %v\n%s", value, stackBelow("\npanic("))
	}
}

// stackBelow is the stack from the function that made a call, without the frames that recover.
func stackBelow(call string) string {
	stack := string(debug.Stack())
	if _, below, found := strings.Cut(stack, call); found {
		if lines := strings.SplitN(below, "\n", 3); len(lines) == 3 { // a frame takes two lines
			return lines[2]
		}
	}
	return stack
}
