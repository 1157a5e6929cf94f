package abi

import (
	"unsafe"

	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/kernel/internal/cpupath"
)

// Mode selects one of two compilations of a kernel's Go copy, which tests the
// constant length of its mode before each report to a Watch.
type Mode interface{ Unwatched | Watched }

type (
	// Unwatched is the ordinary Mode.
	Unwatched [0]bool
	// Watched is the Mode of checking mode.
	Watched [1]bool
)

func init() {
	if Checking() {
		launch.WatchTasks()
	}
}

// Checking reports whether checking mode is on.
func Checking() bool { return cpupath.Current() == cpupath.Check }

// Watch remembers which indices of one launch have touched each byte, and which threads of the present phase.
type Watch struct {
	bases            []uintptr // of the slices when the launch began; a stack may move later
	indices, threads ledger
	kinds            map[string]uint8 // a bit for each way of touching
}

// ledger has the history of each byte since its era began.
type ledger struct {
	pages map[uint64]*[pageBytes]history
	era   uint32
}

const pageBytes = 256

// history is what has been done to a byte. Two touches by different indices
// agree only if both read, or both make the same atomic operation.
type history struct {
	first  int64
	era    uint32
	kinds  uint8
	shared bool // by more than the first index
}

const writeKind = 1

// Base is the address of a slice, for NewWatch.
func Base[T any](s []T) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(s)) }

// NewWatch starts watching a launch whose slices are at bases.
func NewWatch(bases ...unsafe.Pointer) *Watch {
	w := &Watch{bases: make([]uintptr, len(bases)), kinds: map[string]uint8{"write": writeKind}}
	w.indices.pages, w.threads.pages = map[uint64]*[pageBytes]history{}, map[uint64]*[pageBytes]history{}
	for i, base := range bases {
		w.bases[i] = uintptr(base)
	}
	return w
}

// Conflict notes that index flat touches place, which is in s, the launch's
// slice number arg. how is "read", "write" or the name of an atomic operation.
// It reports whether the order of indices now matters.
func Conflict[E, T any](w *Watch, arg int, s []E, place *T, how string, flat int64) bool {
	return w.conflict(&w.indices, uint64(w.bases[arg])+offset(Base(s), place), unsafe.Sizeof(*place), how, flat)
}

// StartPhase forgets what the threads of the last phase touched.
func (w *Watch) StartPhase() { w.threads.era++ }

// ThreadConflict is Conflict among the threads of a phase.
func ThreadConflict[E, T any](w *Watch, arg int, s []E, place *T, how string, thread int64) bool {
	return w.conflict(&w.threads, uint64(w.bases[arg])+offset(Base(s), place), unsafe.Sizeof(*place), how, thread)
}

// SharedConflict is ThreadConflict for a place in v, the group's shared variable of the given number.
func SharedConflict[V, T any](w *Watch, number int, v *V, place *T, how string, thread int64) bool {
	base := 1<<63 | uint64(number)<<32 // where no slice lies
	return w.conflict(&w.threads, base+offset(unsafe.Pointer(v), place), unsafe.Sizeof(*place), how, thread)
}

func offset[T any](base unsafe.Pointer, place *T) uint64 {
	return uint64(uintptr(unsafe.Pointer(place)) - uintptr(base))
}

func (w *Watch) conflict(in *ledger, addr uint64, size uintptr, how string, flat int64) bool {
	kind := w.kinds[how]
	if kind == 0 {
		kind = 1 << len(w.kinds)
		w.kinds[how] = kind
	}
	var page *[pageBytes]history
	for end := addr + uint64(size); addr < end; addr++ {
		if page == nil || addr%pageBytes == 0 {
			page = in.pages[addr/pageBytes]
			if page == nil {
				page = new([pageBytes]history)
				in.pages[addr/pageBytes] = page
			}
		}
		h := &page[addr%pageBytes]
		if h.kinds == 0 || h.era != in.era {
			*h = history{first: flat, era: in.era}
		}
		h.kinds, h.shared = h.kinds|kind, h.shared || h.first != flat
		if h.shared && (h.kinds != kind || kind == writeKind) {
			return true
		}
	}
	return false
}
