package rootwriter

import (
	"fmt"
	"slices"

	"go-hep.org/x/hep/groot/rbase"
	"go-hep.org/x/hep/groot/rcont"
	"go-hep.org/x/hep/groot/rvers"

	"github.com/athrun/athrun/interfaces"
)

// PutHistogram stores a TH1D, TH2D, TH3D, TProfile or TProfile2D. Slashes in its name separate directories.
func (f *File) PutHistogram(h interfaces.HistogramContents) {
	class, stream := fmt.Sprintf("TH%dD", len(h.Axes)), (*buffer).histogram
	if h.SumWV != nil {
		class, stream = profileClasses[len(h.Axes)].name, (*buffer).profile
	}
	f.put(h.Name, class, h.Title, func(w *buffer) { stream(w, h) })
	if slices.ContainsFunc(h.Axes, func(a interfaces.Axis) bool { return len(a.BinLabels) > 0 }) {
		f.classes = append(f.classes, "TObjString")
	}
}

// profileClasses goes by the number of axes.
var profileClasses = [...]struct {
	name    string
	version int16
}{1: {"TProfile", rvers.Profile}, 2: {"TProfile2D", rvers.Profile2D}}

// cellSums returns what ROOT keeps as a histogram's contents, and as their squares.
func cellSums(h interfaces.HistogramContents) (sums, squares []float64) {
	if h.SumWV != nil {
		return h.SumWV, h.SumWV2
	}
	return h.SumW, h.SumW2
}

func (w *buffer) histogram(h interfaces.HistogramContents) {
	version := [...]int16{1: rvers.H1D, 2: rvers.H2D, 3: versionH3D}[len(h.Axes)]
	w.object(version, func() {
		switch len(h.Axes) {
		case 1:
			w.th1(h)
		case 2:
			w.object(rvers.H2, func() {
				w.th1(h)
				w.WriteArrayF64([]float64{1, h.SumWY, h.SumWY2, h.SumWXY}) // 1 is fScalefactor
			})
		case 3:
			w.object(versionH3, func() {
				w.th1(h)
				w.object(versionAtt3D, func() {})
				w.WriteArrayF64([]float64{h.SumWY, h.SumWY2, h.SumWXY, h.SumWZ, h.SumWZ2, h.SumWXZ, h.SumWYZ})
			})
		}
		sums, _ := cellSums(h)
		w.arrayD(sums)
	})
}

func (w *buffer) profile(h interfaces.HistogramContents) {
	const errorOfTheMean = 0
	class, moments := profileClasses[len(h.Axes)], []float64{h.SumWY, h.SumWY2}
	if len(h.Axes) == 2 {
		moments = []float64{h.SumWZ, h.SumWZ2}
	}
	w.object(class.version, func() {
		w.histogram(h)
		w.arrayD(h.SumW) // fBinEntries
		w.WriteI32(errorOfTheMean)
		w.WriteArrayF64([]float64{0, 0}) // no limits on the value
		w.WriteArrayF64(moments)
		w.arrayD(h.SumW2) // fBinSumw2
	})
}

func (w *buffer) th1(h interfaces.HistogramContents) {
	const unset, statOverflowsNeutral = -1111, 2
	w.object(rvers.H1, func() {
		_, name := splitPath(h.Name)
		w.drawable(name, h.Title)
		w.WriteI32(int32(len(h.SumW)))
		for i, name := range []string{"xaxis", "yaxis", "zaxis"} {
			axis := interfaces.Axis{Bins: 1, High: 1}
			if i < len(h.Axes) {
				axis = h.Axes[i]
			} else if i == len(h.Axes) {
				axis.Label = h.ValueLabel
			}
			w.axis(name, axis)
		}
		w.WriteI16(0)    // fBarOffset
		w.WriteI16(1000) // fBarWidth
		w.WriteArrayF64([]float64{float64(h.Entries), inRange(h.Axes, h.SumW), inRange(h.Axes, h.SumW2), h.SumWX, h.SumWX2})
		w.WriteArrayF64([]float64{unset, unset, 0}) // fMaximum, fMinimum, fNormFactor
		w.arrayD(nil)                               // fContour
		_, squares := cellSums(h)
		w.arrayD(squares)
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
	for cell, x := range cells {
		inside := true
		for _, a := range axes {
			bin := cell % (a.Bins + 2)
			cell /= a.Bins + 2
			inside = inside && bin >= 1 && bin <= a.Bins
		}
		if inside {
			sum += x
		}
	}
	return sum
}

func (w *buffer) axis(name string, a interfaces.Axis) {
	w.object(rvers.Axis, func() {
		w.WriteObject(rbase.NewNamed(name, a.Label))
		w.WriteObject(rbase.NewAttAxis())
		w.WriteI32(int32(a.Bins))
		w.WriteF64(a.Low)
		w.WriteF64(a.High)
		w.arrayD(a.Edges)
		w.WriteArrayI32([]int32{0, 0}) // fFirst, fLast
		w.WriteU16(0)                  // fBits2
		w.WriteBool(false)             // fTimeDisplay
		w.WriteString("")              // fTimeFormat
		w.binLabels(a.BinLabels)
		w.WriteU32(0) // no fModLabs
	})
}

// binLabels writes a pointer to a list of strings, each of which has its bin as its unique ID.
func (w *buffer) binLabels(labels []string) {
	if len(labels) == 0 {
		w.WriteU32(0)
		return
	}
	w.pointer("THashList", func() {
		w.object(rvers.List, func() {
			w.WriteObject(rbase.NewObject())
			w.WriteString("")
			w.WriteI32(int32(len(labels)))
			for i, label := range labels {
				w.pointer("TObjString", func() { w.binLabel(i+1, label) })
				w.WriteString("") // the element's option
			}
		})
	})
}

func (w *buffer) binLabel(bin int, label string) {
	w.object(rvers.ObjString, func() {
		base := rbase.NewObject()
		base.ID = uint32(bin)
		w.WriteObject(base)
		w.WriteString(label)
	})
}
