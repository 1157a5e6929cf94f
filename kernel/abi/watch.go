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

// Watch remembers which indices of one launch have touched each byte.
type Watch struct {
	bases []uintptr // of the slices when the launch began; a stack may move later
	pages map[uintptr]*[pageBytes]history
	kinds map[string]uint8 // a bit for each way of touching
}

const pageBytes = 256

// history is what has been done to a byte. Two touches by different indices
// agree only if both read, or both make the same atomic operation.
type history struct {
	first  int64
	kinds  uint8
	shared bool // by more than the first index
}

const writeKind = 1

// Base is the address of a slice, for NewWatch.
func Base[T any](s []T) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(s)) }

// NewWatch starts watching a launch whose slices are at bases.
func NewWatch(bases ...unsafe.Pointer) *Watch {
	w := &Watch{make([]uintptr, len(bases)), map[uintptr]*[pageBytes]history{}, map[string]uint8{"write": writeKind}}
	for i, base := range bases {
		w.bases[i] = uintptr(base)
	}
	return w
}

// Conflict notes that index flat touches place, which is in s, the launch's
// slice number arg. how is "read", "write" or the name of an atomic operation.
// It reports whether the order of indices now matters.
func Conflict[E, T any](w *Watch, arg int, s []E, place *T, how string, flat int64) bool {
	offset := uintptr(unsafe.Pointer(place)) - uintptr(Base(s))
	return w.conflict(w.bases[arg]+offset, unsafe.Sizeof(*place), how, flat)
}

func (w *Watch) conflict(addr, size uintptr, how string, flat int64) bool {
	kind := w.kinds[how]
	if kind == 0 {
		kind = 1 << len(w.kinds)
		w.kinds[how] = kind
	}
	var page *[pageBytes]history
	for end := addr + size; addr < end; addr++ {
		if page == nil || addr%pageBytes == 0 {
			page = w.pages[addr/pageBytes]
			if page == nil {
				page = new([pageBytes]history)
				w.pages[addr/pageBytes] = page
			}
		}
		h := &page[addr%pageBytes]
		if h.kinds == 0 {
			h.first = flat
		}
		h.kinds, h.shared = h.kinds|kind, h.shared || h.first != flat
		if h.shared && (h.kinds != kind || kind == writeKind) {
			return true
		}
	}
	return false
}
