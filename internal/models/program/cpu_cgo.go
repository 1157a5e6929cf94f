//go:build cgo

package program

/*
#cgo CFLAGS: -O3 -g0
#cgo LDFLAGS: -lm
#cgo noescape compute
#cgo nocallback compute
#include "compute.h"
*/
import "C"

import (
	"unsafe"

	"github.com/athrun/athrun/kernel/abi"
)

// vectors says whether to call the C code, and whether with wide vectors.
var vectors = abi.Trust("inference", func(int32) bool { return C.EXACT_ARITHMETIC != 0 }).Use

func (m *machine) compute(s *step) {
	wide, ok := vectors()
	if !ok {
		m.computeInGo(s)
		return
	}
	C.compute(C.int(wide), (*C.Step)(unsafe.Pointer(s)), (*C.float)(&m.work[0]), (*C.float)(&m.words[0]), C.long(m.rows))
}
