package launch

import (
	"iter"
	"slices"
	"sort"
)

// extent is a range of a buffer's bytes that tasks and the host have so far treated alike.
type extent struct {
	from, to int64
	// onHost and onDevice say which copies are current once the tasks below have ended. With
	// neither, the contents are zero if the buffer is zeroed, and undefined otherwise.
	onHost, onDevice bool
	// writer is the last task to write the range, and readers have begun since.
	writer  *use
	readers *reader
	// uploader is the last task whose chain gives the device its first copy.
	uploader *Task
	// mappedBy is the last task to use the range in place, until the host next asks for it.
	mappedBy *use
}

// reader is an element of a list. It never changes, so the parts of a split extent can share a list.
type reader struct {
	task *Task
	next *reader
}

// within returns the extents that make up a range, which it splits at the range's ends.
func (b *Buffer) within(from, to int64) []extent {
	if from == 0 && to == b.size {
		return b.extents
	}
	first, end := b.bounds(from, to)
	return b.extents[first:end]
}

// bounds is within, by index.
func (b *Buffer) bounds(from, to int64) (first, end int) {
	first = b.splitAt(from)
	return first, b.splitAt(to)
}

// splitAt makes an extent end at the offset, and returns the index of the next.
func (b *Buffer) splitAt(offset int64) int {
	i := sort.Search(len(b.extents), func(i int) bool { return b.extents[i].to > offset })
	if i == len(b.extents) || b.extents[i].from == offset {
		return i
	}
	b.extents = append(b.extents, extent{})
	copy(b.extents[i+1:], b.extents[i:])
	b.extents[i].to, b.extents[i+1].from = offset, offset
	return i + 1
}

// unite makes one extent of consecutive ones. It has the state of the first.
func (b *Buffer) unite(extents []extent) *extent {
	x := &extents[0]
	if len(extents) > 1 {
		first, to := b.splitAt(x.from), extents[len(extents)-1].to
		b.extents = slices.Delete(b.extents, first+1, first+len(extents))
		x.to = to
	}
	return x
}

// runs yields the ranges of consecutive extents that are chosen, so that each takes one copy. It asks
// once about each extent.
func runs(extents []extent, chosen func(*extent) bool) iter.Seq2[int64, int64] {
	return func(yield func(from, to int64) bool) {
		for i := 0; i < len(extents); i++ {
			first := i
			for i < len(extents) && chosen(&extents[i]) {
				i++
			}
			if i > first && !yield(extents[first].from, extents[i-1].to) {
				return
			}
		}
	}
}

// blocker returns a task that must end before the host reads the range or, if write is set, writes it.
func (x *extent) blocker(write bool) *Task {
	if x.writer != nil && !x.writer.task.Done() {
		return x.writer.task
	}
	if !write {
		return nil
	}
	for r := x.readers; r != nil; r = r.next {
		if !r.task.Done() {
			return r.task
		}
	}
	x.readers = nil
	return nil
}

// writerError returns the error of the task that should have written the range, if it has ended.
func (x *extent) writerError() error {
	if x.writer == nil || !x.writer.task.Done() {
		return nil
	}
	return x.writer.task.err
}

// addReader lists a use's task with each of the extents. Of consecutive readers in one chain only the
// last to be launched is kept, as it stands for the others.
func addReader(extents []extent, u *use) {
	t := u.task
	var added *reader
	for i := range extents {
		x := &extents[i]
		rest := x.readers
		for rest != nil && (rest.task.chain == t.chain && rest.task.level < t.level || rest.task.Done()) {
			rest = rest.next
		}
		switch {
		case rest != nil && rest.task.chain == t.chain:
			continue
		case added == nil:
			u.reading = reader{t, rest}
			added = &u.reading
		case added.next != rest:
			added = &reader{t, rest}
		}
		x.readers = added
	}
}
