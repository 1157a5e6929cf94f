package rootwriter

import (
	"fmt"
	"strings"

	"go-hep.org/x/hep/groot/rbase"
	"go-hep.org/x/hep/groot/rbytes"
	"go-hep.org/x/hep/groot/rcont"
	"go-hep.org/x/hep/groot/rdict"
	"go-hep.org/x/hep/groot/rvers"
)

// object writes a class's byte count and version, and then its members.
func (w *buffer) object(version int16, members func()) {
	w.counted(func() {
		w.WriteI16(version)
		members()
	})
}

// pointer writes an object that is held by pointer, and returns the tag by which later pointers
// refer to it.
func (w *buffer) pointer(class string, stream func()) (tag uint32) {
	const newClass, classMask, mapOffset = 0xFFFFFFFF, 0x80000000, 2
	tag = uint32(w.position() + mapOffset)
	w.counted(func() {
		if known, ok := w.classTags[class]; ok {
			w.WriteU32(known)
		} else {
			w.classTags[class] = uint32(w.position()+mapOffset) | classMask
			w.WriteU32(newClass)
			w.WriteCString(class)
		}
		stream()
	})
	return tag
}

// objArray writes a TObjArray of n pointers.
func (w *buffer) objArray(n int, element func(i int)) {
	w.object(rvers.ObjArray, func() {
		w.WriteObject(rbase.NewObject())
		w.WriteString("")
		w.WriteI32(int32(n))
		w.WriteI32(0) // the lower bound
		for i := range n {
			element(i)
		}
	})
}

// drawable writes the bases that TH1 and TTree share.
func (w *buffer) drawable(name, title string) {
	w.WriteObject(rbase.NewNamed(name, title))
	w.WriteObject(rbase.NewAttLine())
	w.WriteObject(rbase.NewAttFill())
	w.WriteObject(rbase.NewAttMarker())
}

// streamerList describes the classes and those that they are made of.
func streamerList(classes []string) (*rcont.List, error) {
	list := rcont.NewList("", nil)
	seen := map[string]bool{}
	for i := 0; i < len(classes); i++ {
		class := classes[i]
		if seen[class] || strings.HasPrefix(class, "TArray") { // readers know these by heart
			continue
		}
		seen[class] = true
		info, described := describe(class)
		if !described {
			return nil, fmt.Errorf("no streamer information for %s", class)
		}
		list.Append(info)
		for _, element := range info.Elements() {
			if part := classOf(element); part != "" {
				if _, described := describe(part); described {
					classes = append(classes, part)
				}
			}
		}
	}
	return list, nil
}

func classOf(element rbytes.StreamerElement) string {
	switch element.(type) {
	case *rdict.StreamerBase:
		return element.Name()
	case *rdict.StreamerObject, *rdict.StreamerObjectAny, *rdict.StreamerObjectPointer:
		return strings.TrimSuffix(element.TypeName(), "*")
	}
	return ""
}
