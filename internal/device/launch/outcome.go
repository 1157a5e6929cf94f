package launch

import (
	"fmt"
	"strconv"
	"strings"
	"unsafe"

	"github.com/athrun/athrun/internal/device/gpu"
)

// Record is where a running kernel says how it failed. It starts at zero. If the kernel prints,
// PrintWords words for that follow it. Code from the first release writes only Word.
type Record struct {
	// Word is (site+1)<<48 | the flat index that failed.
	Word uint64
	// Index and Length stand for {index} and {length} in the site's message.
	Index, Length int64
	// Thread is 1 more than the thread of a group that failed, or 0.
	Thread int64
	// Printed counts the words that print calls have asked for, also those for which there was no room.
	Printed uint64
	// From and To, unless To is 0, are the flat indices that the CPU form of a divisible kernel is to run.
	From, To int64
}

// Space is the shape of a launch. NY is 0 if it is not known.
type Space struct{ NX, NY int64 }

// recordWords is the size of a task's Record with what follows it.
func (k *Kernel) recordWords() int {
	const words = int(unsafe.Sizeof(Record{}) / 8)
	if k.Prints != nil {
		return words + PrintWords
	}
	return words
}

// NewRecord returns a zeroed record with room for what the kernel prints.
func (k *Kernel) NewRecord() *Record { return recordIn(make([]uint64, k.recordWords())) }

func recordIn(words []uint64) *Record { return (*Record)(unsafe.Pointer(&words[0])) }

func (r *Record) addr() gpu.Addr { return gpu.Addr(uintptr(unsafe.Pointer(r))) }

// space reads the shape of the launch. The header's ny counts the rows of all planes, so a kernel
// of three dimensions has the rows of one plane after its skip word.
func (t *Task) space() Space {
	h := t.header()
	if t.kernel.Dimensions < 3 {
		return Space{h.nx, h.ny}
	}
	return Space{h.nx, *(*int64)(unsafe.Add(t.block, t.kernel.SkipOffset+8))}
}

// outcome writes what a task that has run printed, and returns its fault or nil.
func (t *Task) outcome(r *Record) error {
	switch {
	case t.native != nil:
		return t.nativeOutcome()
	case r.Word|r.Printed == 0:
		return nil
	case r.Word == countFault:
		return Blame(t.algorithm, fmt.Errorf("kernel %s: %w", t.kernel.Name, t.limitError(int(r.Thread), r.Index, r.Length)))
	}
	event := ""
	if t.entry >= 0 {
		event = fmt.Sprintf("event %d, ", t.entry)
	}
	return Blame(t.algorithm, t.kernel.Outcome(r, t.space(), event))
}

// Outcome writes what a launch printed, with prefix before each line, and returns its fault or nil.
func (k *Kernel) Outcome(r *Record, space Space, prefix string) error {
	if r.Printed > 0 {
		k.print(r, space, prefix)
	}
	if r.Word == 0 {
		return nil
	}
	what := "its fault word was overwritten"
	if site := int(r.Word>>48) - 1; site >= 0 && site < len(k.Faults) {
		what = strings.NewReplacer(
			"{index}", strconv.FormatInt(r.Index, 10),
			"{length}", strconv.FormatInt(r.Length, 10),
		).Replace(k.Faults[site])
	}
	return fmt.Errorf("kernel %s %s: %s", k.Name, k.position(r.flat(), r.Thread, space), what)
}

func (r *Record) flat() int64 { return int64(r.Word & (MaxIndices - 1)) }

// position names a flat index as the kernel's author counts. thread is as in Record.
func (k *Kernel) position(flat, thread int64, space Space) string {
	names, at := "index", strconv.FormatInt(flat, 10)
	switch {
	case space.NX <= 0 || space.NY <= 0:
	case k.Dimensions == 2:
		names, at = "(x, y) =", fmt.Sprintf("(%d, %d)", flat%space.NX, flat/space.NX)
	case k.Dimensions == 3:
		row := flat / space.NX
		names, at = "(x, y, z) =", fmt.Sprintf("(%d, %d, %d)", flat%space.NX, row%space.NY, row/space.NY)
	}
	switch {
	case k.Group == 0:
		return "at " + names + " " + at
	case thread == 0:
		return "in group " + at
	}
	return fmt.Sprintf("in group %s, thread %d", at, thread-1)
}
