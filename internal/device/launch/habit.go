package launch

import (
	"encoding/binary"
	"sync/atomic"
)

// habit is what a target has seen become of one argument of a kernel. It expects the same next time.
type habit struct {
	// readBack is the portion of the result that the host read. It comes back with the task's chain, and
	// the rest stays on the device.
	readBack atomic.Int64
	// reused is set once another task has needed a range that this one used in place. It is then better copied.
	reused atomic.Bool

	// The rest concerns only uploads of notableBytes or more. sample is a digest of the last.
	sample                     atomic.Uint64
	uploaded, repeated, resent atomic.Int64 // bytes, as in Traffic
}

// notableBytes is the size from which an upload is worth a word to the user.
const notableBytes = 64 << 10

// Traffic describes the large uploads of one argument of a kernel, in bytes.
type Traffic struct {
	Uploaded int64
	// Repeated seemed to be the same as the upload before.
	Repeated int64
	// Resent had been on the device earlier in the same event.
	Resent int64
}

// AddTraffic adds that of slice argument i to a total.
func (k *KernelUse) AddTraffic(i int, total *Traffic) {
	for _, habits := range k.habits {
		total.Uploaded += habits[i].uploaded.Load()
		total.Repeated += habits[i].repeated.Load()
		total.Resent += habits[i].resent.Load()
	}
}

// noteUpload counts an upload. It compares a few words of each, which is enough for advice.
func (h *habit) noteUpload(data []byte, resent bool) {
	if len(data) < notableBytes {
		return
	}
	h.uploaded.Add(int64(len(data)))
	if resent {
		h.resent.Add(int64(len(data)))
		return
	}
	const words, multiplier = 16, 0x9E3779B97F4A7C15
	digest := uint64(len(data))
	for i := range words {
		digest = digest*multiplier + binary.LittleEndian.Uint64(data[i*(len(data)-8)/(words-1):])
	}
	if h.sample.Swap(digest) == digest {
		h.repeated.Add(int64(len(data)))
	}
}

// learn tells the habits of a staged task what the host read of its results. Its event has ended.
func (t *Task) learn() {
	for i := range t.uses {
		u := &t.uses[i]
		if !u.write {
			continue
		}
		readBack, read := &u.habit().readBack, u.portionRead()
		if !u.stillSuits(portion(readBack.Load()), read) { // a store would take the cache line from every other worker
			readBack.Store(int64(read))
		}
	}
}

// stillSuits reports whether the portion that came back is still the one to expect, given what the host read. What
// it reads varies with the event, and a copy that comes too short costs a wait for another.
func (u *use) stillSuits(expected, read portion) bool {
	const cheapBytes, mostWaste = 1024, 4
	from, to := u.rangeOf(expected)
	readFrom, readTo := u.rangeOf(read)
	covered := read == 0 || from <= readFrom && readTo <= to
	return expected == read || covered && to-from <= max(cheapBytes, mostWaste*(readTo-readFrom))
}
