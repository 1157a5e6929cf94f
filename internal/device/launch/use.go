package launch

import (
	"math"
	"math/bits"

	"github.com/athrun/athrun/internal/device/gpu"
)

// use is what a task does with the range that one of its arguments views. arena.mu guards it.
type use struct {
	task     *Task
	buffer   *Buffer
	from, to int64 // in bytes
	arg      int   // one past the last for a count
	// first is the task's earliest use of the same buffer, if that is another. It decides which memory both get.
	first *use

	write     bool
	overwrite bool // the old contents do not matter
	streams   bool // each index touches only its own element, and no other argument views the buffer
	mapped    bool // the device uses the host memory in place
	// at is where among the buffer's extents the range began when they were last looked for.
	at int32

	base    gpu.Addr  // of the buffer, on the side that runs the task
	fresh   gpu.Block // device memory reserved but not yet given to the buffer
	reading reader    // its element in the list of an extent's readers
	// readFrom and readTo enclose all that the host has read of what the task wrote.
	readFrom, readTo int64
}

func (u *use) extents() []extent {
	if all, at := u.buffer.extents, int(u.at); at < len(all) && all[at].from == u.from && all[at].to == u.to {
		return all[at : at+1]
	}
	return u.findExtents()
}

func (u *use) findExtents() []extent {
	first, end := u.buffer.bounds(u.from, u.to)
	u.at = int32(first)
	return u.buffer.extents[first:end]
}

func (u *use) bytes() int64 { return u.to - u.from }

// habit is what the target has learnt about the argument. The task must have been staged.
func (u *use) habit() *habit { return &u.task.habits[u.arg] }

// claim makes the task the writer or a reader of its range. A writer says where its result will be.
func (u *use) claim(onHost bool) {
	b := u.buffer
	if u.task.route.Started() {
		b.route = u.task.route
	}
	if !u.write {
		addReader(u.extents(), u)
		return
	}
	x := b.unite(u.extents())
	x.onHost, x.onDevice = onHost, !onHost
	x.writer, x.readers, x.uploader, x.mappedBy = u, nil, nil, nil
	if u.mapped {
		x.mappedBy = u
	}
}

// noteRead records that the host reads a part of what the task wrote.
func (u *use) noteRead(from, to int64) {
	if u.readTo == 0 {
		u.readFrom, u.task.readBack = from, true
	}
	u.readFrom, u.readTo = min(u.readFrom, from), max(u.readTo, to)
}

// portion is a part of a range: its first bytes if positive, and its last if negative.
type portion int64

const everything portion = math.MaxInt64

// portionRead is the portion that encloses what the host has read. It is rounded up to a power of two, so
// that it also holds for events that are a little larger.
func (u *use) portionRead() portion {
	if u.readTo == 0 {
		return 0
	}
	head, tail := u.readTo-u.from, u.to-u.readFrom
	rounded := portion(1) << bits.Len64(uint64(min(head, tail)-1))
	switch {
	case int64(rounded) >= u.bytes():
		return everything
	case head <= tail:
		return rounded
	}
	return -rounded
}

// rangeOf returns the bytes of the buffer that a portion of the use stands for.
func (u *use) rangeOf(p portion) (from, to int64) {
	if p < 0 {
		return u.to - min(-int64(p), u.bytes()), u.to
	}
	return u.from, u.from + min(int64(p), u.bytes())
}
