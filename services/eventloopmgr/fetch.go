package eventloopmgr

import (
	"errors"
	"fmt"
	"io"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/guard"
)

// fetched is what the source has given next: a block of size events, or an error.
type fetched struct {
	block interfaces.IEventBlock
	size  int
	err   error
}

// shouldFetchAhead reports whether the block is about to run out under slots that are busy with cheap
// events, so that they would all wait for the next. The caller holds mu.
func (f *feed) shouldFetchAhead(r *reservation) bool {
	left := int64(f.position.size - f.position.offset)
	return f.pipeline == nil && f.working > 0 && r.size > 1 && left <= r.size*int64(f.threads) && left < f.loop.end-f.claimed &&
		!f.fetching && f.ahead == nil && !f.boundariesHeard
}

// fetch asks the source for a block, which may wait. The caller has set fetching, and this clears it.
func (f *feed) fetch() {
	next := new(fetched)
	next.err = guard.Call(func() error {
		block, err := f.loop.source.Next(f.ctx)
		if err != nil {
			return err
		}
		if size := block.Len(); size > 0 {
			next.block, next.size = block, size
		} else {
			block.Release()
		}
		return nil
	})

	f.mu.Lock()
	defer f.mu.Unlock()
	f.fetching = false
	if next.block != nil || next.err != nil && f.ctx.Err() == nil {
		f.ahead = next
	}
	f.signal()
}

// poll is for a slot that finds no block. It takes one from the pipeline, or says how to come by one. The caller holds mu.
func (f *feed) poll(r *reservation) action {
	block, task, err := f.pipeline.Poll()
	switch {
	case err != nil:
		f.ahead = &fetched{err: err}
		return lookAgain
	case block != nil:
		f.ahead = &fetched{block: block, size: block.Len()}
		return lookAgain
	case task != nil:
		r.task = task
		return runInputTask
	case f.fetching:
		return awaitChange
	}
	f.fetching = true
	return awaitInput
}

// awaitInput waits for the pipeline. The caller has set fetching, and this clears it.
func (f *feed) awaitInput() {
	f.pipeline.Await(f.ctx)

	f.mu.Lock()
	defer f.mu.Unlock()
	f.fetching = false
	f.signal()
}

// advance moves on to what has been fetched, if the current block is used up. The caller holds mu.
func (f *feed) advance() {
	p, next := &f.position, f.ahead
	if f.claimed >= f.loop.end {
		f.exhausted = true
		return
	}
	if p.block != nil || next == nil {
		return
	}
	f.ahead = nil
	if next.err != nil {
		// Events already claimed are whole, and still run.
		f.exhausted = true
		if next.err != io.EOF { //nolint:errorlint // a wrapped one is a truncated file, not the end of the input
			f.err = errors.Join(f.err, fmt.Errorf("%s, before event %d: %w", f.sourceName, f.claimed, next.err))
		}
		return
	}
	p.block, p.offset, p.limit, p.size = next.block, 0, 0, next.size
	if !f.boundariesHeard {
		p.limit = int(min(int64(p.size), f.loop.end-f.claimed))
	}
}

// cross finds the next events of one run and file, and may call listeners. The caller has paused the feed,
// and this ends the pause.
func (f *feed) cross() {
	err := guard.Call(func() error { return f.position.step(f, f.claimed) })

	f.mu.Lock()
	defer f.mu.Unlock()
	f.paused = false
	if err != nil {
		f.exhausted = true
		f.err = errors.Join(f.err, err)
	}
	f.signal()
}

// releaseBlocks releases those that have not retired. The scheduler has returned.
func (f *feed) releaseBlocks() {
	for s := f.spans.head; s != nil; s = s.next {
		if s.last {
			s.block.Release()
		}
	}
	if f.position.block != nil {
		f.position.block.Release()
	}
	if f.ahead != nil && f.ahead.block != nil {
		f.ahead.block.Release()
	}
}
