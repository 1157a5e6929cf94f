package stream

import (
	"slices"
	"sync"
	"sync/atomic"
)

// queue holds a stream's rows until every earlier event has ended. Slots add to it at once; one
// goroutine at a time drains it.
type queue struct {
	bytes atomic.Int64 // of the waiting rows

	mu      sync.Mutex
	waiting []row    // a min-heap by entry, so that a long queue costs little at each retirement
	spare   [][]byte // buffers of rows that have been written

	ready []row // belongs to drain
}

type row struct {
	entry int64
	data  []byte
}

// add takes a row's buffer, and returns an empty one for the next.
func (q *queue) add(entry int64, data []byte) (next []byte) {
	q.bytes.Add(int64(len(data)))
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, row{entry, data})
	for i := len(q.waiting) - 1; i > 0 && q.waiting[(i-1)/2].entry > entry; i = (i - 1) / 2 {
		q.waiting[i], q.waiting[(i-1)/2] = q.waiting[(i-1)/2], q.waiting[i]
	}
	if n := len(q.spare); n > 0 {
		next, q.spare = q.spare[n-1], q.spare[:n-1]
	}
	return next
}

// withdraw removes the row of an event that has failed.
func (q *queue) withdraw(entry int64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if i := slices.IndexFunc(q.waiting, func(r row) bool { return r.entry == entry }); i >= 0 {
		q.bytes.Add(-int64(len(q.waiting[i].data)))
		q.waiting[i].data = nil
	}
}

func (q *queue) pop() row {
	first, n := q.waiting[0], len(q.waiting)-1
	q.waiting[0], q.waiting[n] = q.waiting[n], row{}
	q.waiting = q.waiting[:n]
	for i, child := 0, 1; child < n; i, child = child, 2*child+1 {
		if child+1 < n && q.waiting[child+1].entry < q.waiting[child].entry {
			child++
		}
		if q.waiting[i].entry < q.waiting[child].entry {
			break
		}
		q.waiting[i], q.waiting[child] = q.waiting[child], q.waiting[i]
	}
	return first
}

// drain writes, in order, the rows of the entries before end.
func (q *queue) drain(end int64, write func([]byte) error) (err error) {
	q.mu.Lock()
	for len(q.waiting) > 0 && q.waiting[0].entry < end {
		if r := q.pop(); r.data != nil {
			q.ready = append(q.ready, r)
		}
	}
	q.mu.Unlock()
	if len(q.ready) == 0 {
		return nil
	}
	written := 0
	for _, r := range q.ready {
		written += len(r.data)
		if err == nil {
			err = write(r.data)
		}
	}
	q.bytes.Add(-int64(written))
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, r := range q.ready {
		// Rare large rows would otherwise leave every buffer large in time.
		if cap(r.data) <= 4*len(r.data)+1024 {
			q.spare = append(q.spare, r.data[:0])
		}
	}
	clear(q.ready)
	q.ready = q.ready[:0]
	return err
}
