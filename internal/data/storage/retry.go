package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"
)

// final marks an error that another try would only repeat.
type final struct{ error }

func (f final) Unwrap() error { return f.error }

// busy is the error of a server that has said how long to wait before the next try.
type busy struct {
	error
	wait time.Duration
}

var errChanged = final{errors.New("the file changed on the server while it was being read")}

// An attempt is the context of one try. It ends when its timer fires.
type attempt struct {
	context.Context
	timer   *time.Timer
	timeout time.Duration
}

// extend gives the attempt its whole time again.
func (a attempt) extend() { a.timer.Reset(a.timeout) }

type retrier struct {
	ctx context.Context
	Options
}

func (r retrier) do(try func(attempt) error) error {
	const longestPause, longestWait = 30 * time.Second, 10 * time.Minute
	pause := r.Pause
	for tries := 1; ; tries++ {
		err := r.once(try)
		told, _ := errors.AsType[busy](err)
		switch {
		case err == nil || errors.As(err, new(final)):
			return err
		case r.ctx.Err() != nil:
			return r.ctx.Err()
		case tries > r.Retries:
			// Not wrapped: a lost connection is io.EOF, but no end of the file.
			return fmt.Errorf("%s (tried %d times)", err.Error(), tries)
		case told.wait > longestWait:
			return fmt.Errorf("%w, and asks for a wait of %v; athrun waits for at most %v", err, told.wait, longestWait)
		}
		select {
		case <-time.After(max(pause, told.wait)):
			pause = min(2*pause, longestPause)
		case <-r.ctx.Done():
			return r.ctx.Err()
		}
	}
}

func (r retrier) once(try func(attempt) error) error {
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	timer := time.AfterFunc(r.Timeout, cancel)
	defer timer.Stop()
	err := try(attempt{ctx, timer, r.Timeout})
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("the server did not answer within %v", r.Timeout)
	}
	return withoutName(err)
}

// readAt serves io.ReaderAt by requests that lie within the file, and that are
// small enough for the time limit to mean the same for each.
func (r retrier) readAt(p []byte, at, size int64, fetch func(attempt, []byte, int64) error) (n int, err error) {
	const largest = 8 << 20
	for n < len(p) {
		from := at + int64(n)
		if from >= size {
			return n, io.EOF
		}
		part := p[n:][:min(int64(len(p)-n), size-from, largest)]
		err := r.do(func(try attempt) error { return fetch(try, part, from) })
		if err != nil {
			return n, err
		}
		n += len(part)
	}
	return n, nil
}
