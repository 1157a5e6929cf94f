package rootreader

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// The class versions whose layouts are known.
const (
	oldestTree, newestTree     = 16, 20
	oldestBranch, newestBranch = 10, 13
	// Geant4 writes those of ROOT 4, which count entries in doubles.
	geant4Tree, geant4Branch = 5, 8
)

// maxDepth bounds the nesting of objects in a tree's record.
const maxDepth = 100

type leaf struct {
	class, name, title string
	length             int // elements per entry, or per unit of the count
	unsigned           bool
	count              *leaf
	branch             *branch
	elementType        int  // of a TLeafElement, as a streamer type
	namesClass         bool // whether each entry of a TLeafObject does
}

type branch struct {
	class, name string
	entries     int64
	firstEntry  int64
	bytes       int64
	otherFile   string
	problem     string // why neither it nor its branches can be read
	label       string // like its name, but no other branch of the tree has it
	parent      *branch
	branches    []*branch
	leaves      []*leaf

	// The tables of the baskets on disk, as stored.
	written              int
	sizes, firsts, seeks []byte
	// embedded holds, by number, the baskets that lie in the tree's own record.
	embedded map[int]*basket

	// Members of TBranchElement.
	holds          string
	classVersion   int
	checksum       uint32
	id, branchType int
}

// A streamer reads the objects in a tree's record, or in that of the file's classes.
type streamer struct {
	buffer
	// origin is what references add to a position in the buffer.
	origin int
	leaves map[int]*leaf // by reference
	depth  int
}

func newStreamer(data []byte, k key) *streamer {
	return &streamer{buffer: buffer{data: data}, origin: k.keyLen + firstReference, leaves: map[int]*leaf{}}
}

// tree reads a TTree as far as its branches.
func (s *streamer) tree(class string) (entries int64, branches []*branch, version int) {
	if class != "TTree" {
		s.header() // TNtuple derives from it
	}
	version, _ = s.header()
	if (version < oldestTree || version > newestTree) && version != geant4Tree {
		s.fail("it is of class version %d, and athrun reads %d to %d", version, oldestTree, newestTree)
	}
	s.named()
	for range 3 { // line, fill and marker attributes
		s.skipObject()
	}
	if version == geant4Tree {
		entries = s.count()
		s.skip(3*8 + 7*4) // byte totals and settings
		return entries, s.branches(), version
	}
	entries = s.i64()
	s.skip(3*8 + 8 + 3*4) // byte totals, weight, settings of the viewer
	if version >= 17 {
		s.skip(4) // fDefaultEntryOffsetLen
	}
	if version >= 18 {
		s.skip(8) // fFlushedBytes
	}
	clusterRanges := 0
	if version >= 19 {
		clusterRanges = s.i32()
	}
	s.skip(5 * 8) // limits, fAutoSave, fEstimate
	if version >= 18 {
		s.skip(8) // fAutoFlush
	}
	if version >= 19 {
		s.array(clusterRanges, 8)
		s.array(clusterRanges, 8)
	}
	if version >= 20 {
		s.skipObject() // fIOFeatures
	}
	if entries < 0 {
		s.fail("it has %d entries", entries)
	}
	return entries, s.branches(), version
}

// each reads a TObjArray.
func (s *streamer) each(visit func(i int, object any)) {
	_, end := s.header()
	s.skipTObject()
	s.text()
	n := s.i32()
	s.skip(4) // lower bound
	for i := 0; i < n && s.err == nil; i++ {
		visit(i, s.pointer())
	}
	s.skipTo(end)
}

// list reads a TList.
func (s *streamer) list() (objects []any) {
	_, end := s.header()
	s.skipTObject()
	s.text()
	for n := s.i32(); n > 0 && s.err == nil; n-- {
		objects = append(objects, s.pointer())
		s.text() // how to draw it
	}
	s.skipTo(end)
	return objects
}

func (s *streamer) branches() (all []*branch) {
	s.each(func(_ int, object any) {
		if b, ok := object.(*branch); ok {
			all = append(all, b)
		}
	})
	return all
}

// pointer reads a pointer to an object. It gives a *branch, *leaf, *basket, *classRecord,
// *element or Friend, a []any for a collection, or nil for anything else.
func (s *streamer) pointer() any {
	start := s.pos
	word := s.u32()
	if word&byteCountFlag == 0 {
		if l := s.leaves[int(word)]; l != nil {
			return l
		}
		return nil
	}
	end := s.pos + int(word&^byteCountFlag)
	class := s.classTag(s.origin)
	s.depth++
	if s.depth > maxDepth {
		s.fail("its objects are nested more than %d deep", maxDepth)
	}
	var object any
	switch {
	case s.err != nil:
	case class == "TBasket":
		object = s.embeddedBasket()
	case strings.HasPrefix(class, "TLeaf"):
		l := &leaf{class: class}
		s.leaves[start+s.origin] = l
		s.leaf(l)
		object = l
	case class == "TBranch", class == "TBranchElement", class == "TBranchObject", class == "TBranchSTL":
		object = s.branch(class)
	case class == "TBranchClones":
		s.header()
		name, _ := s.named()
		object = &branch{class: class, name: name, problem: "it is a TClonesArray as ROOT 2 split it"}
	case class == "TList":
		object = s.list()
	case class == "TObjArray":
		var objects []any
		s.each(func(_ int, object any) { objects = append(objects, object) })
		object = objects
	case class == "TFriendElement":
		object = s.friend()
	case class == "TStreamerInfo":
		object = s.classRecord()
	case strings.HasPrefix(class, "TStreamer"):
		object = s.element(class)
	}
	s.depth--
	s.skipTo(end)
	return object
}

func (s *streamer) leaf(l *leaf) {
	version := 0
	if l.class != "TLeaf" {
		version, _ = s.header()
	}
	_, end := s.header()
	l.name, l.title = s.named()
	l.length = max(s.i32(), 1)
	s.skip(4 + 4 + 1) // element size, offset in memory, fIsRange
	l.unsigned = s.u8() != 0
	l.count, _ = s.pointer().(*leaf)
	s.skipTo(end)
	if l.class == "TLeafElement" {
		s.skip(4)
		l.elementType = s.i32()
	}
	if l.class == "TLeafObject" {
		l.namesClass = version == 1 || version == 3 || version > 3 && s.u8() != 0
	}
}

func (s *streamer) branch(class string) *branch {
	b := &branch{class: class}
	outerVersion := 0
	if class != "TBranch" {
		outerVersion, _ = s.header()
	}
	version, end := s.header()
	if (version < oldestBranch || version > newestBranch) && version != geant4Branch {
		s.fail("a branch is of class version %d, and athrun reads %d to %d", version, oldestBranch, newestBranch)
	}
	b.name, _ = s.named()
	s.skipObject() // fill attributes
	s.skip(3 * 4)  // compression and buffer sizes
	b.written = s.i32()
	capacity := s.branchTotals(b, version)
	b.branches = s.branches()
	s.each(func(_ int, object any) {
		if l, ok := object.(*leaf); ok {
			l.branch = b
			b.leaves = append(b.leaves, l)
		}
	})
	s.each(func(i int, object any) {
		if k, ok := object.(*basket); ok && k.entries > 0 {
			if b.embedded == nil {
				b.embedded = map[int]*basket{}
			}
			b.embedded[i] = k
			b.bytes += int64(len(k.data))
		}
	})
	b.sizes = s.array(capacity, 4)
	if version == geant4Branch {
		b.firsts, b.seeks = s.narrowArray(capacity), s.narrowArray(capacity)
	} else {
		b.firsts, b.seeks = s.array(capacity, 8), s.array(capacity, 8)
	}
	if b.written < 0 || b.written > min(len(b.sizes)/4, len(b.firsts)/8, len(b.seeks)/8) {
		s.fail("branch %s has %d baskets but room for %d", b.name, b.written, capacity)
	}
	b.otherFile = s.str()
	s.skipTo(end)

	switch class {
	case "TBranchObject":
		b.holds = s.str()
	case "TBranchSTL":
		b.problem = "it is a split collection of pointers"
	case "TBranchElement":
		s.branchElement(b, outerVersion)
	}
	return b
}

// branchElement reads what a TBranchElement adds to a TBranch.
func (s *streamer) branchElement(b *branch, version int) {
	const geant4, oldest, narrowVersions = 1, 8, 10
	b.holds = s.str()
	switch {
	case version >= oldest:
		s.text() // parent class
		s.text() // class in a TClonesArray
		b.checksum = s.u32()
	case version != geant4:
		b.problem = fmt.Sprintf("it is a TBranchElement of class version %d", version)
		return
	}
	if version >= narrowVersions {
		b.classVersion = s.i16()
	} else {
		b.classVersion = s.i32()
	}
	b.id, b.branchType = s.i32(), s.i32()
}

// branchTotals reads the members between a branch's number of baskets and its
// branches, and gives the length of its tables.
func (s *streamer) branchTotals(b *branch, version int) (capacity int) {
	if version == geant4Branch {
		s.skip(4 + 4) // fEntryNumber, fOffset
		capacity = s.i32()
		s.skip(4) // fSplitLevel
		b.entries, b.bytes = s.count(), s.count()
		s.skip(8) // fZipBytes
		return capacity
	}
	s.skip(8) // fEntryNumber
	if version >= 13 {
		s.skipObject() // fIOFeatures
	}
	s.skip(4) // fOffset
	capacity = s.i32()
	s.skip(4) // fSplitLevel
	b.entries = s.i64()
	if version >= 11 {
		b.firstEntry = s.i64()
	}
	b.bytes = s.i64()
	s.skip(8) // fZipBytes
	return capacity
}

// count reads a number that is stored as a double.
func (s *streamer) count() int64 {
	x := math.Float64frombits(s.unsigned(8))
	if !(x >= 0 && x < 1<<53) {
		s.fail("it has the impossible count %v", x)
		return 0
	}
	return int64(x)
}

// narrowArray reads an array whose elements are 4 bytes wide unless its flag
// says 8, and gives it with the wide ones.
func (s *streamer) narrowArray(n int) (wide []byte) {
	switch s.u8() {
	case 0:
		return nil
	case 2:
		return s.take(8 * n)
	}
	for element := range slices.Chunk(s.take(4*n), 4) {
		wide = append(append(wide, 0, 0, 0, 0), element...)
	}
	return wide
}

// embeddedBasket reads a basket that was still being filled when its tree was
// saved.
func (s *streamer) embeddedBasket() *basket {
	h := s.basketHeader()
	k := &basket{entries: h.entries, origin: h.keyLen}
	flag := h.flag
	if flag >= noOffsetsFlag {
		flag -= noOffsetsFlag
	} else if flag != 0 && flag%10 != 2 {
		if h.entries > 0 {
			k.offsets = s.take(4 * s.i32())
		}
		if flag > 40 {
			s.skip(4 * s.i32()) // displacements
		}
	}
	if flag == 1 || flag > 10 {
		s.skip(h.keyLen)
		k.data = s.take(max(h.last-h.keyLen, 0))
	}
	return k
}
