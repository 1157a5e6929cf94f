package rootwriter

import (
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"go-hep.org/x/hep/groot/rbase"
	"go-hep.org/x/hep/groot/rvers"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/records"
)

// leafTypes gives each kind's leaf class, its letter in a branch's title, and its name within a vector's.
var leafTypes = [...]struct {
	class, letter, cName string
	unsigned             bool
}{
	columnar.Bool: {"TLeafO", "O", "bool", false},
	columnar.Int8: {"TLeafB", "B", "char", false}, columnar.Uint8: {"TLeafB", "b", "unsigned char", true},
	columnar.Int16: {"TLeafS", "S", "short", false}, columnar.Uint16: {"TLeafS", "s", "unsigned short", true},
	columnar.Int32: {"TLeafI", "I", "int", false}, columnar.Uint32: {"TLeafI", "i", "unsigned int", true},
	columnar.Int64: {"TLeafL", "L", "Long64_t", false}, columnar.Uint64: {"TLeafL", "l", "ULong64_t", true},
	columnar.Float32: {"TLeafF", "F", "float", false}, columnar.Float64: {"TLeafD", "D", "double", false},
}

// classes gives those of the branch and of its leaf.
func (b *branch) classes() (branch, leaf string) {
	if b.class != "" {
		return "TBranchElement", "TLeafElement"
	}
	return "TBranch", leafTypes[b.kind].class
}

const (
	basketBufferBytes = 32000 // ROOT's default; a reader grows its buffer as needed
	basketHeaderBytes = 19
	entryOffsetLen    = 1000 // any positive value says that baskets carry offsets
)

type tree struct {
	name        string
	compression Compression
	branches    []*branch
	entries     int64
	// The last entry and the size of each cluster.
	clusterEnds, clusterSizes []int64
}

// PutTree stores a table as a TTree in the top directory, with one basket for each branch and
// cluster. threads goroutines compress; their number does not change the bytes.
func (f *File) PutTree(name string, table records.Table, threads int) {
	branches := planBranches(table.Columns)
	t := &tree{name: name, compression: f.compressor.method, branches: branches}
	packers := make([]packer, max(1, min(threads, len(branches))))
	f.fail(table.Clusters(func(c *records.Cluster) error {
		if err := count(branches, c, t.entries); err != nil {
			return err
		}
		var next atomic.Int64
		var wg sync.WaitGroup
		defer wg.Wait()
		for _, b := range branches {
			b.packed.Add(1)
		}
		for i := range packers {
			packers[i].method = t.compression
			wg.Go(func() {
				for at := next.Add(1); int(at) <= len(branches); at = next.Add(1) {
					packers[i].pack(name, branches[at-1], c)
					branches[at-1].packed.Done()
				}
			})
		}
		for _, b := range branches { // on many cores, writing takes longer than packing the later ones
			b.packed.Wait()
			k := &b.pendingKey
			f.fail(b.compressionErr)
			f.appendRecord(k, b.pending)
			b.baskets = append(b.baskets, basket{k.seek, t.entries, int32(k.size() + k.stored)})
			b.raw, b.stored = b.raw+int64(k.size()+k.raw), b.stored+int64(k.size()+k.stored)
		}
		t.entries += int64(c.Rows)
		t.clusterEnds, t.clusterSizes = append(t.clusterEnds, t.entries-1), append(t.clusterSizes, int64(c.Rows))
		return f.err
	}))
	f.put(name, "TTree", name, t.stream)
	f.classes = append(f.classes, "TBranch")
	for _, b := range branches {
		class, leafClass := b.classes()
		f.classes = append(f.classes, class, leafClass)
	}
}

// packer makes baskets. One goroutine owns it.
type packer struct {
	Compressor
	scratch []byte
}

// pack leaves a branch's basket of the cluster in b.pending.
func (p *packer) pack(treeName string, b *branch, c *records.Cluster) {
	k := key{class: "TBasket", name: b.name, title: treeName, parent: firstRecord}
	start := k.size() + basketHeaderBytes
	levels := b.levels(c)
	contents, entryBytes := levels[len(levels)-1].Data, 0
	var starts []uint32 // of the entries, if they differ in size
	switch {
	case b.lengths:
		p.scratch = appendLengths(p.scratch[:0], levels[0].Lengths)
		contents, entryBytes = p.scratch, b.kind.Size()
	case b.class != "":
		p.scratch, starts = appendObjects(p.scratch[:0], levels, c.Rows)
		contents = p.scratch
	case b.counter != nil:
		offset, elementBytes := uint32(0), uint32(b.width()*b.kind.Size())
		starts = make([]uint32, c.Rows)
		for row, n := range levels[0].Lengths {
			starts[row], offset = offset, offset+n*elementBytes
		}
		p.scratch = append(slices.Grow(p.scratch[:0], len(contents)+4*(c.Rows+2)), contents...)
	default:
		entryBytes = b.width() * b.kind.Size()
	}
	last := start + len(contents)
	if starts != nil {
		p.scratch = be.AppendUint32(p.scratch, uint32(c.Rows+1))
		for _, offset := range starts {
			p.scratch = be.AppendUint32(p.scratch, uint32(start)+offset)
		}
		p.scratch = be.AppendUint32(p.scratch, 0)
		contents, entryBytes = p.scratch, c.Rows+1 // here the field is the room for offsets
	}
	k.extra = be.AppendUint16(nil, rvers.Basket)
	for _, field := range []int{max(basketBufferBytes, start+len(contents)), entryBytes, c.Rows, last} {
		k.extra = be.AppendUint32(k.extra, uint32(field))
	}
	k.extra = append(k.extra, 0) // the contents follow the key, rather than lying inside it
	k.raw = len(contents)
	b.pendingKey = k
	b.pending, b.compressionErr = p.Compress(b.pending[:0], contents)
}

func (t *tree) stream(w *buffer) {
	var raw, stored int64
	for _, b := range t.branches {
		raw, stored = raw+b.raw, stored+b.stored
	}
	w.object(rvers.Tree, func() {
		w.drawable(t.name, t.name)
		w.WriteArrayI64([]int64{t.entries, raw, stored, 0, stored}) // then fSavedBytes, fFlushedBytes
		w.WriteF64(1)                                               // fWeight
		// fTimerInterval, fScanField, fUpdate, fDefaultEntryOffsetLen, fNClusterRange
		w.WriteArrayI32([]int32{0, 25, 0, entryOffsetLen, int32(len(t.clusterEnds))})
		// ROOT's defaults for fMaxEntries, fMaxEntryLoop, fMaxVirtualSize, fAutoSave, fAutoFlush, fEstimate
		w.WriteArrayI64([]int64{1e12, 1e12, 0, -3e8, -3e7, 1e6})
		for _, array := range [][]int64{t.clusterEnds, t.clusterSizes} {
			w.WriteBool(len(array) > 0)
			w.WriteArrayI64(array)
		}
		w.ioFeatures()
		w.objArray(len(t.branches), func(i int) {
			b := t.branches[i]
			if class, _ := b.classes(); b.class != "" {
				w.pointer(class, func() { t.streamElement(w, b) })
			} else {
				w.pointer(class, func() { t.streamBranch(w, b) })
			}
		})
		w.objArray(len(t.branches), func(i int) { w.WriteU32(t.branches[i].leafTag) })
		// No fAliases, fIndexValues, fIndex, fTreeIndex, fFriends, fUserInfo or fBranchRef.
		w.WriteArrayU32(make([]uint32, 7))
	})
}

// ioFeatures writes an empty ROOT::TIOFeatures. The class has no version, so its checksum stands in.
func (w *buffer) ioFeatures() {
	w.object(0, func() {
		w.WriteU32(0x1aa12f10)
		w.WriteU8(0)
	})
}

func (t *tree) streamBranch(w *buffer, b *branch) {
	_, leafClass := b.classes()
	title, typeCode := b.name, "/"+leafTypes[b.kind].letter
	var offsets int32
	if b.counter != nil {
		title, offsets = b.name+"["+b.counter.name+"]", entryOffsetLen
	}
	for _, length := range b.dimensions {
		title += "[" + strconv.Itoa(length) + "]"
	}
	if b.class != "" {
		typeCode, offsets = "", entryOffsetLen
	}
	n := len(b.baskets)
	room := max(n+1, 10)
	sizes, firsts, seeks := make([]int32, room), make([]int64, room), make([]int64, room)
	for i, basket := range b.baskets {
		sizes[i], firsts[i], seeks[i] = basket.bytes, basket.firstEntry, basket.seek
	}
	firsts[n] = t.entries

	w.object(rvers.Branch, func() {
		w.WriteObject(rbase.NewNamed(b.name, title+typeCode))
		w.WriteObject(rbase.NewAttFill())
		w.WriteArrayI32([]int32{int32(t.compression), basketBufferBytes, offsets, int32(n)})
		w.WriteI64(t.entries) // fEntryNumber
		w.ioFeatures()
		w.WriteArrayI32([]int32{0, int32(room), 0})             // fOffset, fMaxBaskets, fSplitLevel
		w.WriteArrayI64([]int64{t.entries, 0, b.raw, b.stored}) // 0 is fFirstEntry
		w.objArray(0, nil)                                      // fBranches
		w.objArray(1, func(int) { b.leafTag = w.pointer(leafClass, func() { streamLeaf(w, b, title) }) })
		w.objArray(0, nil) // fBaskets
		w.WriteBool(true)
		w.WriteArrayI32(sizes)
		w.WriteBool(true)
		w.WriteArrayI64(firsts)
		w.WriteBool(true)
		w.WriteArrayI64(seeks)
		w.WriteString("") // fFileName
	})
}

func streamLeaf(w *buffer, b *branch, title string) {
	if b.class != "" {
		streamElementLeaf(w, b)
		return
	}
	leaf := leafTypes[b.kind]
	w.object(rvers.LeafI, func() { // all the numeric leaves are at one version
		w.object(rvers.Leaf, func() {
			w.WriteObject(rbase.NewNamed(b.name, title))
			w.WriteArrayI32([]int32{int32(b.width()), int32(b.kind.Size()), 0}) // fLen, fLenType, fOffset
			w.WriteBool(b.counts)                                               // fIsRange
			w.WriteBool(leaf.unsigned)
			if b.counter != nil {
				w.WriteU32(b.counter.leafTag)
			} else {
				w.WriteU32(0)
			}
		})
		// fMinimum and fMaximum. ROOT sizes a list's buffer by its counter's maximum.
		if b.counts {
			w.WriteArrayU32([]uint32{0, b.maximum})
		} else {
			w.WriteArrayU8(make([]uint8, 2*b.kind.Size()))
		}
	})
}
