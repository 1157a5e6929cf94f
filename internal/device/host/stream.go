package host

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/internal/guard"
)

// stream runs its operations on a goroutine of its own.
type stream struct {
	driver *driver
	ended  chan struct{}

	mu     sync.Mutex
	added  sync.Cond
	queue  []queued
	closed bool
}

type queued struct {
	gpu.Op
	record uint64 // of the event, for OpRecord and OpWait
}

func (d *driver) NewStream() (gpu.RawStream, error) {
	s := &stream{driver: d, ended: make(chan struct{})}
	s.added.L = &s.mu
	go s.run()
	return s, nil
}

func (s *stream) Enqueue(op gpu.Op) error {
	if reject := s.driver.faults.Load().Enqueue; reject != nil {
		if err := reject(op); err != nil {
			return fmt.Errorf("%w: %w", gpu.ErrDevice, err)
		}
	}
	q := queued{Op: op}
	q.Params = slices.Clone(op.Params)
	if op.Kind == gpu.OpRecord || op.Kind == gpu.OpWait {
		q.record = op.Event.(*event).latest(op.Kind == gpu.OpRecord)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queue = append(s.queue, q)
	s.added.Signal()
	return nil
}

func (s *stream) Close() error {
	s.mu.Lock()
	s.closed = true
	s.added.Signal()
	s.mu.Unlock()
	<-s.ended
	return nil
}

func (s *stream) run() {
	defer close(s.ended)
	var taken []queued
	for {
		s.mu.Lock()
		for len(s.queue) == 0 && !s.closed {
			s.added.Wait()
		}
		taken, s.queue = s.queue, taken[:0]
		s.mu.Unlock()
		if len(taken) == 0 {
			return
		}
		for i := range taken {
			q := &taken[i]
			if s.driver.err() == nil {
				if err := guard.Call(func() error { return s.do(q) }); err != nil {
					s.driver.fail(err)
				}
			}
			if q.Kind == gpu.OpRecord {
				q.Event.(*event).reach(q.record)
			}
		}
		clear(taken)
	}
}

func (s *stream) do(q *queued) error {
	if before := s.driver.faults.Load().Run; before != nil {
		if err := before(q.Op); err != nil {
			return err
		}
	}
	switch n := int(q.Bytes); q.Kind {
	case gpu.OpCopy:
		copy(q.Dst.Bytes(n), q.Src.Bytes(n))
	case gpu.OpCopy2D:
		for row := range q.Rows {
			copy((q.Dst + gpu.Addr(row*q.DstPitch)).Bytes(n), (q.Src + gpu.Addr(row*q.SrcPitch)).Bytes(n))
		}
	case gpu.OpFill:
		gpu.Fill(q.Dst.Bytes(n), q.Value)
	case gpu.OpLaunch:
		q.Function.(*function).Host(q.Grid, q.Params)
	case gpu.OpWait:
		q.Event.(*event).await(q.record)
	case gpu.OpSignal:
		gpu.Signal(q.Signal)
	case gpu.OpNative:
		return q.Native(0)
	}
	return nil
}

type event struct {
	driver *driver

	mu      sync.Mutex
	changed sync.Cond
	// Records are numbered from 1. Streams may reach them in any order.
	records   uint64
	unreached []uint64
	// A stamp notes when it was last reached.
	stamped   bool
	reachedAt time.Time
}

func (d *driver) NewEvent(bool) (gpu.RawEvent, error) {
	e := &event{driver: d}
	e.changed.L = &e.mu
	return e, nil
}

func (e *event) latest(record bool) uint64 {
	e.mu.Lock()
	defer e.mu.Unlock()
	if record {
		e.records++
		e.unreached = append(e.unreached, e.records)
	}
	return e.records
}

func (e *event) reach(record uint64) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.stamped {
		e.reachedAt = time.Now()
	}
	i := slices.Index(e.unreached, record)
	e.unreached = slices.Delete(e.unreached, i, i+1)
	e.changed.Broadcast()
}

func (e *event) await(record uint64) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for slices.Contains(e.unreached, record) {
		e.changed.Wait()
	}
}

func (e *event) Query() (bool, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if slices.Contains(e.unreached, e.records) {
		return false, nil
	}
	return true, e.driver.err()
}

func (e *event) Synchronize() error {
	e.await(e.latest(false))
	return e.driver.err()
}

func (e *event) Close() error { return nil }
