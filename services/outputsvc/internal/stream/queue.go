package stream

import (
	"container/heap"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/athrun/athrun/internal/event/slot"
)

const (
	// batchBytes is the size at which a batch is full.
	batchBytes = 64 << 10
	// uncountedBytes is how far a batch may outgrow what the queue knows of it.
	uncountedBytes = 4 << 10
	spareBatches   = 1024
)

// queue holds a stream's rows until every earlier event has ended. Slots add to it at once, each to a batch
// of its own; one goroutine at a time drains it.
type queue struct {
	bytes atomic.Int64 // of the waiting rows

	mu      sync.Mutex // guards waiting and spare
	waiting batches
	spare   []*batch
}

// batch holds rows of one run of a slot, so no other batch has rows between them.
type batch struct {
	// first is no later than the entry of its first row. The queue's mu guards it while the batch is waiting.
	first int64

	mu sync.Mutex // guards the rest
	// owner is the draft that may add rows, or nil.
	owner   *draft
	data    []byte
	rows    []row
	counted int // the bytes that are in the queue's count
}

type row struct {
	entry int64
	end   int // in the batch's data
}

// batches is a heap by first entry.
type batches []*batch

func (h batches) Len() int           { return len(h) }
func (h batches) Less(i, j int) bool { return h[i].first < h[j].first }
func (h batches) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *batches) Push(b any)        { *h = append(*h, b.(*batch)) }

func (h *batches) Pop() any {
	last := len(*h) - 1
	b := (*h)[last]
	*h = slices.Delete(*h, last, last+1)
	return b
}

// draft is a slot's buffer for its next row, and its memory of the last.
type draft struct {
	queue  *queue
	buffer []byte
	// cells take the input's columns, by source. The slot's own would need its lock.
	cells []any
	batch *batch // has the last row, unless that has been written
	run   int64
	epoch uint64
}

// add queues the row of the slot's event, which has been made in the draft's buffer.
func (d *draft) add(store *slot.Slot, data []byte) {
	d.epoch, d.buffer = store.Epoch, data[:0]
	if d.batch != nil && d.extend(store, data) {
		return
	}
	b := d.queue.emptyBatch()
	b.mu.Lock()
	b.owner, b.first = d, store.Entry
	if len(data) >= batchBytes {
		b.data, d.buffer = data, nil // too large to copy, or to keep room for
	} else {
		b.data = append(b.data, data...)
	}
	b.rows = append(b.rows, row{store.Entry, len(data)})
	d.queue.recount(b)
	b.mu.Unlock()
	d.batch, d.run = b, store.RunStart
	d.queue.push(b)
}

// extend adds a row to the draft's batch, or else gives that up, and reports which.
func (d *draft) extend(store *slot.Slot, data []byte) (extended bool) {
	b := d.batch
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.owner != d {
		return false
	}
	if d.run != store.RunStart || len(b.data)+len(data) > batchBytes {
		b.owner = nil
		if cap(b.data) > 4*len(b.data)+uncountedBytes { // it may wait for long, with many others
			b.data = slices.Clone(b.data)
		}
		d.queue.recount(b)
		return false
	}
	b.data = append(b.data, data...)
	b.rows = append(b.rows, row{store.Entry, len(b.data)})
	if len(b.data)-b.counted >= uncountedBytes {
		d.queue.recount(b)
	}
	return true
}

// Discard implements slot.Discarder.
func (d *draft) Discard(epoch uint64) {
	if d.epoch != epoch {
		return
	}
	b := d.batch
	b.mu.Lock()
	defer b.mu.Unlock()
	b.rows = b.rows[:len(b.rows)-1]
	b.data = b.data[:b.bytesOf(len(b.rows))]
	d.queue.recount(b)
}

// bytesOf is the size of the batch's first rows.
func (b *batch) bytesOf(rows int) int {
	if rows == 0 {
		return 0
	}
	return b.rows[rows-1].end
}

// recount needs b.mu held.
func (q *queue) recount(b *batch) {
	q.bytes.Add(int64(len(b.data) - b.counted))
	b.counted = len(b.data)
}

func (q *queue) emptyBatch() *batch {
	q.mu.Lock()
	defer q.mu.Unlock()
	last := len(q.spare) - 1
	if last < 0 {
		return new(batch)
	}
	b := q.spare[last]
	q.spare = slices.Delete(q.spare, last, last+1)
	return b
}

func (q *queue) push(b *batch) {
	q.mu.Lock()
	defer q.mu.Unlock()
	heap.Push(&q.waiting, b)
}

// next takes back an emptied batch, if there is one, and returns the oldest that starts before end, or nil.
func (q *queue) next(emptied *batch, end int64) *batch {
	q.mu.Lock()
	defer q.mu.Unlock()
	if emptied != nil && len(q.spare) < spareBatches {
		q.spare = append(q.spare, emptied)
	}
	if len(q.waiting) == 0 || q.waiting[0].first >= end {
		return nil
	}
	return heap.Pop(&q.waiting).(*batch)
}

// drain writes, in order, the rows of the entries before end.
func (q *queue) drain(end int64, write func(data []byte, rows int) error) error {
	for b := q.next(nil, end); b != nil; b = q.next(b, end) {
		emptied, err := q.writeBatch(b, end, write)
		if err != nil {
			return err
		}
		if !emptied {
			b.first = end
			q.push(b)
			return nil
		}
	}
	return nil
}

func (q *queue) writeBatch(b *batch, end int64, write func(data []byte, rows int) error) (emptied bool, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.owner = nil
	rows := len(b.rows)
	for rows > 0 && b.rows[rows-1].entry >= end {
		rows--
	}
	size := b.bytesOf(rows)
	if rows > 0 {
		err = write(b.data[:size], rows)
	}
	b.data, b.rows = b.data[:copy(b.data, b.data[size:])], slices.Delete(b.rows, 0, rows)
	for i := range b.rows {
		b.rows[i].end -= size
	}
	if size > batchBytes {
		b.data = nil // it was one row
	}
	q.recount(b)
	return len(b.rows) == 0, err
}
