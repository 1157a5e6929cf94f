package rootreader

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/athrun/athrun/internal/data/columnar"
)

// One of these starts every ROOT file. The last byte is the first of the version, which some writers made negative.
const (
	Magic         = "root\x00"
	NegativeMagic = "root\xff"
)

const (
	// maxRecord bounds a basket or a tree's record, before and after
	// decompression. It is ROOT's own limit.
	maxRecord = 1 << 30
)

// File is an open ROOT file.
type File struct {
	r       io.ReaderAt
	size    int64
	header  []byte
	objects []Object
	// The top directory's record, and that of the streamer records.
	begin, recordsAt    int64
	nameLen, recordsLen int
	records             func() (map[string][]*classRecord, error)
	// scanned has the keys by the position of their directory, if the file was never closed.
	scanned map[int64][]key
}

// Object is the latest cycle of something stored in a file.
type Object struct {
	Path  string // with its directories
	Class string
	key   key
}

// IsTree reports whether the object is a TTree.
func (o Object) IsTree() bool {
	return o.Class == "TTree" || o.Class == "TNtuple" || o.Class == "TNtupleD"
}

// IsRNTuple reports whether the object is event data in ROOT's newer format.
func (o Object) IsRNTuple() bool { return strings.HasSuffix(o.Class, "::RNTuple") }

// Open reads the directories of a ROOT file.
func Open(r io.ReaderAt, size int64) (*File, error) {
	const headerLen = 100
	if size < headerLen {
		return nil, fmt.Errorf("the ROOT file is truncated: it has only %d bytes", size)
	}
	f := &File{r: r, size: size}
	var err error
	f.header, err = f.read(nil, 0, headerLen)
	if err != nil {
		return nil, err
	}
	b := buffer{data: f.header, pos: 4}
	wide := b.i32() >= 1000000
	f.begin = int64(b.i32())
	end := b.seek(wide)
	b.seek(wide) // the free list, its size and its length
	b.skip(8)
	f.nameLen = b.i32()
	b.skip(1 + 4) // width of a position, compression
	f.recordsAt, f.recordsLen = b.seek(wide), b.i32()
	f.records = sync.OnceValues(f.readRecords)
	if end > size {
		return nil, fmt.Errorf("the ROOT file is truncated: it has %d of %d bytes", size, end)
	}
	if err := f.readDirectories(f.begin, int64(f.nameLen)); err != nil {
		return nil, fmt.Errorf("the ROOT file's directory is damaged: %w", err)
	}
	return f, nil
}

// Objects lists what the file holds, in all its directories.
func (f *File) Objects() []Object { return f.objects }

// read reads n bytes, into buf if they fit.
func (f *File) read(buf []byte, at int64, n int) ([]byte, error) {
	if n > maxRecord {
		return buf, fmt.Errorf("a record of %d bytes is over the limit of 1 GiB", n)
	}
	return columnar.ReadAt(buf, f.r, f.size, at, int64(n))
}

// Payload reads and decompresses an object.
func (f *File) Payload(o Object) ([]byte, error) {
	record, err := f.read(nil, o.key.seek, o.key.size)
	if err != nil {
		return nil, err
	}
	b := buffer{data: record}
	if k := b.key(); k.size != o.key.size || k.keyLen != o.key.keyLen || k.objectLen != o.key.objectLen {
		return nil, errors.New("its record does not match the directory")
	}
	var buf []byte
	return Decompress(&buf, record[o.key.keyLen:], o.key.objectLen)
}

// Text reads a TObjString.
func (f *File) Text(o Object) (string, error) {
	if o.Class != "TObjString" {
		return "", fmt.Errorf("%s is a %s, not text", o.Path, o.Class)
	}
	data, err := f.Payload(o)
	if err != nil {
		return "", fmt.Errorf("%s is damaged: %w", o.Path, err)
	}
	b := buffer{data: data}
	b.header()
	b.skipTObject()
	text := b.str()
	if b.err != nil {
		return "", fmt.Errorf("%s is damaged: %w", o.Path, b.err)
	}
	return text, nil
}

// ErrNoTree is the error for a file that holds no event data at all.
var ErrNoTree = errors.New("the ROOT file holds no TTree or RNTuple")

var eventTrees = []string{"Events", "CollectionTree", "EventData"}

// FindTree looks a TTree or an RNTuple up by its path. For an empty path it takes the only
// tree, or else the one with the name that CMS or ATLAS gives to event data.
func (f *File) FindTree(path string) (Object, error) {
	var trees []Object
	var names []string
	for _, o := range f.objects {
		if o.IsTree() || o.IsRNTuple() {
			trees, names = append(trees, o), append(names, o.Path)
		}
	}
	i := slices.Index(names, path)
	switch {
	case len(trees) == 0 && f.Recovered():
		return Object{}, fmt.Errorf("%w: its writer did not close it, and had saved none", ErrNoTree)
	case len(trees) == 0:
		return Object{}, ErrNoTree
	case path != "" && i < 0:
		return Object{}, fmt.Errorf("there is no tree %q; the file has %s", path, strings.Join(names, ", "))
	case path == "" && len(trees) == 1:
		i = 0
	case path == "":
		i = slices.IndexFunc(names, func(name string) bool { return slices.Contains(eventTrees, name) })
		if i < 0 {
			return Object{}, fmt.Errorf("the file has several trees (%s); choose one with EventSelector.Tree", strings.Join(names, ", "))
		}
	}
	return trees[i], nil
}
