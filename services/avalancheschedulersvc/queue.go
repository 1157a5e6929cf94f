package avalancheschedulersvc

import "sync"

// ageQueue is a heap that gives the item of the oldest event first. container/heap would allocate.
type ageQueue[T any] struct{ items []aged[T] }

type aged[T any] struct {
	entry int64
	value T
}

func (q *ageQueue[T]) push(entry int64, value T) {
	q.items = append(q.items, aged[T]{entry, value})
	for i := len(q.items) - 1; i > 0 && q.items[(i-1)/2].entry > entry; i = (i - 1) / 2 {
		q.items[i], q.items[(i-1)/2] = q.items[(i-1)/2], q.items[i]
	}
}

func (q *ageQueue[T]) pop() (value T, ok bool) {
	last := len(q.items) - 1
	if last < 0 {
		return value, false
	}
	value, q.items[0] = q.items[0].value, q.items[last]
	q.items = q.items[:last]
	for i, child := 0, 1; child < last; i, child = child, 2*child+1 {
		if child+1 < last && q.items[child+1].entry < q.items[child].entry {
			child++
		}
		if q.items[i].entry <= q.items[child].entry {
			break
		}
		q.items[i], q.items[child] = q.items[child], q.items[i]
	}
	return value, true
}

// semaphore limits how many algorithms run with something. Older events are served first.
type semaphore struct {
	mu      sync.Mutex // guards the rest; no other lock is taken under it
	free    int
	waiters ageQueue[*worker]
}

// take waits for a unit, without a permit if it has to.
func (s *semaphore) take(w *worker) {
	s.mu.Lock()
	available := s.free > 0
	if available {
		s.free--
	} else {
		s.waiters.push(w.entry, w)
	}
	s.mu.Unlock()
	if !available {
		w.waitInQueue()
	}
}

// waitInQueue gives up the worker's permit, and returns without one when it has been unparked.
func (w *worker) waitInQueue() {
	w.Release()
	w.queuing.Store(true)
	w.Sleep(false)
}

// give hands a unit to the oldest waiter, or else leaves it free.
func (s *semaphore) give() {
	s.mu.Lock()
	w, ok := s.waiters.pop()
	if !ok {
		s.free++
	}
	s.mu.Unlock()
	w.unpark()
}

// clonePool holds the idle instances of an algorithm that is not re-entrant. Whoever has a unit of
// the semaphore finds one.
type clonePool struct {
	semaphore
	idle chan int
}

func newClonePool(instances int) *clonePool {
	p := &clonePool{semaphore: semaphore{free: instances}, idle: make(chan int, instances)}
	for i := range instances {
		p.idle <- i
	}
	return p
}
