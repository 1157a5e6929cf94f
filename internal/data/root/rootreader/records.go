package rootreader

import (
	"errors"
	"fmt"
)

// A classRecord is a TStreamerInfo: the file's description of one version of a class.
type classRecord struct {
	name     string
	version  int
	checksum uint32
	elements []*element
	// implied marks one that the file lacks, so that its version and checksum are not known.
	implied bool
}

// An element is a TStreamerElement, which describes a member or a base of a class.
type element struct {
	class       string // of the element itself, such as TStreamerSTL
	name, title string
	typeName    string
	code        int   // one of the streamer types
	dimensions  []int // of a fixed array
	counter     string
	// contents is the streamer type of what a container holds.
	contents     int
	baseVersion  int
	baseChecksum uint32
}

// The streamer types, from TVirtualStreamerInfo, beyond those in streamerKinds.
const (
	codeAbsent   = -1 // a TObject base that its class does not write
	codeBase     = 0
	codeInt      = 3
	codeCharStar = 7
	codeDouble32 = 9
	codeUChar    = 11
	codeBits     = 15
	codeBool     = 18
	codeFloat16  = 19
	// The type of an array is that of its elements plus one of these.
	codeFixedArray, codeCountedArray = 20, 40

	codeObject, codeAny               = 61, 62
	codeObjectInPlace, codeAnyInPlace = 63, 68 // pointers that are never null
	codeObjectPointer, codeAnyPointer = 64, 69
	codeTString, codeTObject          = 65, 66
	codeTNamed                        = 67
	codeLoop                          = 501 // a counted array of objects
)

// readRecords gives the file's streamer records by the name of their class.
func (f *File) readRecords() (map[string][]*classRecord, error) {
	if f.recordsAt == 0 {
		return nil, errors.New("the file describes no classes")
	}
	damaged := func(err error) error { return fmt.Errorf("the file's description of its classes is damaged: %w", err) }
	record, err := f.read(nil, f.recordsAt, f.recordsLen)
	if err != nil {
		return nil, damaged(err)
	}
	b := buffer{data: record}
	k := b.key()
	if b.err != nil || k.keyLen < b.pos || k.keyLen > k.size || k.size > len(record) {
		return nil, damaged(errShort)
	}
	var buf []byte
	data, err := Decompress(&buf, record[k.keyLen:k.size], k.objectLen)
	if err != nil {
		return nil, damaged(err)
	}
	s := newStreamer(data, k)
	records := map[string][]*classRecord{}
	for _, object := range s.list() {
		if r, ok := object.(*classRecord); ok && len(records[r.name]) < maxVersions {
			records[r.name] = append(records[r.name], r)
		}
	}
	if s.err != nil {
		return nil, damaged(s.err)
	}
	return records, nil
}

func (s *streamer) classRecord() *classRecord {
	r := new(classRecord)
	s.header()
	r.name, _ = s.named()
	r.checksum, r.version = s.u32(), s.i32()
	elements, _ := s.pointer().([]any)
	for _, object := range elements {
		if e, ok := object.(*element); ok {
			r.elements = append(r.elements, e)
		}
	}
	return r
}

func (s *streamer) element(class string) *element {
	const mostDimensions = 5
	e := &element{class: class}
	if class == "TStreamerSTLstring" {
		s.header()
	}
	outerVersion, _ := s.header()
	version, end := s.header()
	e.name, e.title = s.named()
	e.code = s.i32()
	s.skip(4 + 4) // size in memory, length of the array
	rank, stored := s.i32(), mostDimensions
	if version == 1 {
		stored = s.i32()
	}
	extents := s.take(4 * stored)
	for i := range min(rank, len(extents)/4, mostDimensions) {
		e.dimensions = append(e.dimensions, i32At(extents, i))
	}
	e.typeName = s.str()
	if e.code == codeUChar && (e.typeName == "Bool_t" || e.typeName == "bool") { // as ROOT 3 wrote it
		e.code = codeBool
	}
	s.skipTo(end)
	switch class {
	case "TStreamerBase":
		if outerVersion > 2 {
			e.baseVersion = s.i32()
		}
		if len(extents) >= 8 {
			e.baseChecksum = uint32(i32At(extents, 1))
		}
	case "TStreamerBasicPointer", "TStreamerLoop":
		s.skip(4) // version of the counter's class
		e.counter = s.str()
	case "TStreamerSTL":
		s.skip(4) // kind of container
		e.contents = s.i32()
	}
	return e
}
