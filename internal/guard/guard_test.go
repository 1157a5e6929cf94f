package guard_test

import (
	"errors"
	"io"
	"runtime"
	"strings"
	"testing"

	"github.com/athrun/athrun/internal/guard"
)

func panics() error { panic("broken") }
func exits() error  { runtime.Goexit(); return nil }
func fails() error  { guard.Fail("broken: %w", io.EOF); return nil }

func TestEveryEndIsAnError(t *testing.T) {
	const here = "\ngithub.com/athrun/athrun/internal/guard_test."
	for want, f := range map[string]func() error{
		"panic: broken" + here + "panics(":             panics,
		"runtime.Goexit was called:" + here + "exits(": exits,
		"EOF": func() error { return io.EOF },
	} {
		if err := guard.Isolate(f); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if err := guard.Isolate(func() error { return nil }); err != nil {
		t.Error(err)
	}
}

func TestFailHasNoStack(t *testing.T) {
	if err := guard.Call(fails); !errors.Is(err, io.EOF) || err.Error() != "broken: EOF" {
		t.Errorf("got %v", err)
	}
}

func TestRefusalKeepsItsCause(t *testing.T) {
	err := guard.Refuse(io.EOF)
	if !errors.Is(err, guard.ErrRefused) || !errors.Is(err, io.EOF) || err.Error() != "EOF" || guard.Refuse(nil) != nil {
		t.Errorf("got %v", err)
	}
}
