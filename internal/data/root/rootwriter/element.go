package rootwriter

import (
	"strings"

	"go-hep.org/x/hep/groot/rbase"
	"go-hep.org/x/hep/groot/rvers"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/records"
)

// What a C array cannot hold is a std::string or a std::vector, in a TBranchElement that is not split.

// className spells a type without records and optionals as ROOT spells its class.
func className(t columnar.Type) string {
	switch {
	case t.Kind == columnar.String:
		return "string"
	case t.Kind.IsNumber():
		return leafTypes[t.Kind].cName
	}
	elem := className(t.Elem())
	if strings.HasSuffix(elem, ">") {
		elem += " "
	}
	return "vector<" + elem + ">"
}

// classChecksum is TClass::GetCheckSum of a class that shows no members, which is a hash of its name.
func classChecksum(class string) (sum uint32) {
	for _, c := range []byte(class) {
		sum = 3*sum + uint32(c)
	}
	return sum
}

// objectCursor streams the entries of a branch's levels, one after another.
type objectCursor struct {
	levels []*records.Chunk
	next   []int  // for each level, the next of its Lengths
	data   []byte // what is left of the last level's
}

// appendObjects appends each row's object, and returns where each starts.
func appendObjects(out []byte, levels []*records.Chunk, rows int) (_ []byte, starts []uint32) {
	const hasByteCount, collectionVersion = 0x40000000, 9
	c := objectCursor{levels, make([]int, len(levels)), levels[len(levels)-1].Data}
	for range rows {
		start := len(out)
		starts = append(starts, uint32(start))
		if len(levels) == 1 { // a string has no header
			out = c.append(out, 0, 1)
			continue
		}
		out = be.AppendUint16(be.AppendUint32(out, 0), collectionVersion)
		out = c.append(out, 0, 1)
		be.PutUint32(out[start:], uint32(len(out)-start-4)|hasByteCount)
	}
	return out, starts
}

// append appends the next n values of a level.
func (c *objectCursor) append(out []byte, level, n int) []byte {
	const longString = 255
	chunk := c.levels[level]
	if kind := chunk.Type.Kind; kind.IsNumber() {
		return c.appendData(out, n*kind.Size())
	}
	for _, length := range chunk.Lengths[c.next[level]:][:n] {
		switch {
		case chunk.Type.Kind != columnar.String:
			out = c.append(be.AppendUint32(out, length), level+1, int(length))
		case length < longString:
			out = c.appendData(append(out, byte(length)), int(length))
		default:
			out = c.appendData(be.AppendUint32(append(out, longString), length), int(length))
		}
	}
	c.next[level] += n
	return out
}

func (c *objectCursor) appendData(out []byte, size int) []byte {
	out = append(out, c.data[:size]...)
	c.data = c.data[size:]
	return out
}

func (t *tree) streamElement(w *buffer, b *branch) {
	const stringVersion, vectorVersion = 2, 6
	version, branchType := int16(vectorVersion), int32(0)
	if b.class == "string" {
		version, branchType = stringVersion, -1
	}
	w.object(rvers.BranchElement, func() {
		t.streamBranch(w, b)
		w.WriteString(b.class)
		w.WriteString("") // fParentName
		w.WriteString("") // fClonesName
		w.WriteU32(classChecksum(b.class))
		w.WriteI16(version)
		w.WriteArrayI32([]int32{-1, branchType, -1, 0}) // fID, fType, fStreamerType, fMaximum
		w.WriteArrayU32([]uint32{0, 0})                 // no fBranchCount or fBranchCount2
	})
}

func streamElementLeaf(w *buffer, b *branch) {
	w.object(rvers.LeafElement, func() {
		w.object(rvers.Leaf, func() {
			w.WriteObject(rbase.NewNamed(b.name, b.name))
			w.WriteArrayI32([]int32{1, 0, 0})      // fLen, fLenType, fOffset
			w.WriteArrayBool([]bool{false, false}) // fIsRange, fIsUnsigned
			w.WriteU32(0)                          // no fLeafCount
		})
		w.WriteArrayI32([]int32{-1, -1}) // fID, fType
	})
}
