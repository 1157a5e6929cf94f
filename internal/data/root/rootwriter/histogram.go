package rootwriter

import (
	"go-hep.org/x/hep/groot/rbase"
	"go-hep.org/x/hep/groot/rcont"
	"go-hep.org/x/hep/groot/rvers"

	"github.com/athrun/athrun/interfaces"
)

// PutHistogram stores a TH1D or TH2D. Slashes in its name separate directories.
func (f *File) PutHistogram(h interfaces.HistogramContents) {
	if len(h.Axes) == 1 {
		f.put(h.Name, "TH1D", h.Title, func(w *buffer) {
			w.object("TH1D", rvers.H1D, func() {
				w.th1(h)
				w.arrayD(h.SumW)
			})
		})
		return
	}
	f.put(h.Name, "TH2D", h.Title, func(w *buffer) {
		w.object("TH2D", rvers.H2D, func() {
			w.object("TH2", rvers.H2, func() {
				w.th1(h)
				w.WriteArrayF64([]float64{1, h.SumWY, h.SumWY2, h.SumWXY}) // 1 is fScalefactor
			})
			w.arrayD(h.SumW)
		})
	})
}

func (w *buffer) th1(h interfaces.HistogramContents) {
	const unset, statOverflowsNeutral = -1111, 2
	w.object("TH1", rvers.H1, func() {
		_, name := splitPath(h.Name)
		w.drawable(name, h.Title)
		w.WriteI32(int32(len(h.SumW)))
		for i, name := range []string{"xaxis", "yaxis", "zaxis"} {
			axis := interfaces.Axis{Bins: 1, High: 1}
			if i < len(h.Axes) {
				axis = h.Axes[i]
			}
			w.axis(name, axis)
		}
		w.WriteI16(0)    // fBarOffset
		w.WriteI16(1000) // fBarWidth
		w.WriteArrayF64([]float64{float64(h.Entries), inRange(h.Axes, h.SumW), inRange(h.Axes, h.SumW2), h.SumWX, h.SumWX2})
		w.WriteArrayF64([]float64{unset, unset, 0}) // fMaximum, fMinimum, fNormFactor
		w.arrayD(nil)                               // fContour
		w.arrayD(h.SumW2)
		w.WriteString("")                     // fOption
		w.WriteObject(rcont.NewList("", nil)) // fFunctions
		w.WriteI32(0)                         // fBufferSize
		w.WriteI8(0)                          // no fBuffer
		w.WriteI32(0)                         // fBinStatErrOpt
		w.WriteI32(statOverflowsNeutral)
	})
}

// inRange adds the cells that are not flow bins.
func inRange(axes []interfaces.Axis, cells []float64) (sum float64) {
	width := axes[0].Bins + 2
	if len(axes) == 2 {
		cells = cells[width : len(cells)-width]
	}
	for i, x := range cells {
		if column := i % width; column != 0 && column != width-1 {
			sum += x
		}
	}
	return sum
}

func (w *buffer) axis(name string, a interfaces.Axis) {
	w.object("TAxis", rvers.Axis, func() {
		w.WriteObject(rbase.NewNamed(name, a.Label))
		w.WriteObject(rbase.NewAttAxis())
		w.WriteI32(int32(a.Bins))
		w.WriteF64(a.Low)
		w.WriteF64(a.High)
		w.arrayD(a.Edges)
		w.WriteArrayI32([]int32{0, 0})  // fFirst, fLast
		w.WriteU16(0)                   // fBits2
		w.WriteBool(false)              // fTimeDisplay
		w.WriteString("")               // fTimeFormat
		w.WriteArrayU32([]uint32{0, 0}) // no fLabels or fModLabs
	})
}
