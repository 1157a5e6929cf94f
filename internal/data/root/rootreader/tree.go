package rootreader

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/athrun/athrun/internal/data/columnar"
)

// Tree is a TTree as a columnar.Table.
type Tree struct {
	columnar.Index
	file        *File
	entries     int64
	fingerprint uint64
	layouts     []layout // by column
}

// A shape is a way in which a branch stores its entries.
type shape int

const (
	// fixed entries all take the same number of bytes.
	fixed shape = iota
	// counted entries are arrays with no length of their own. The basket's
	// table of offsets gives it, or else another branch.
	counted
	// vector entries start with a byte count, a version and their length.
	vector
)

// A layout says where a column's values lie in its branch's baskets.
type layout struct {
	branch *branch
	leaf   *leaf
	kind   columnar.Kind
	shape  shape
	// before and after count the bytes of an entry that are not this column's.
	before, after int
}

// Tree reads the description of a tree.
func (f *File) Tree(o Object) (*Tree, error) {
	data, err := f.Payload(o)
	if err != nil {
		return nil, fmt.Errorf("tree %s is damaged: %w", o.Path, err)
	}
	// References count from the start of the key, and leave 0 and 1 free.
	s := streamer{buffer: buffer{data: data}, origin: o.key.keyLen + 2, leaves: map[int]*leaf{}}
	entries, branches := s.tree(o.Class)
	if s.err != nil {
		return nil, fmt.Errorf("tree %s cannot be read: %w", o.Path, s.err)
	}
	// The header has the file's UUID, and the record the size of each basket.
	t := &Tree{file: f, entries: entries, fingerprint: xxhash.Sum64(f.header) ^ xxhash.Sum64(data)}
	for _, b := range branches {
		t.addBranch(b, "")
	}
	return t, nil
}

// Entries implements columnar.Table.
func (t *Tree) Entries() int64 { return t.entries }

// Fingerprint implements columnar.Table.
func (t *Tree) Fingerprint() uint64 { return t.fingerprint }

func (t *Tree) addBranch(b *branch, parent string) {
	name := b.name
	if t.Find(name) >= 0 && parent != "" {
		name = parent + "." + name // two split objects have a member of this name
	}
	switch {
	case b.class == "TBranch" && len(b.leaves) > 0:
		t.addLeaves(b, name)
	case b.class == "TBranchElement" && len(b.leaves) == 1 && len(b.branches) == 0:
		t.addElement(b, name)
	case len(b.branches) == 0:
		t.add(name, b.holds, layout{branch: b})
	}
	for _, child := range b.branches {
		t.addBranch(child, strings.TrimSuffix(name, "."))
	}
}

// addLeaves adds the columns of a branch of C types.
func (t *Tree) addLeaves(b *branch, name string) {
	entrySize, packed := 0, true
	for _, l := range b.leaves {
		if kind, _ := l.kind(); kind != columnar.Invalid && l.count == nil {
			entrySize += kind.Size() * l.length
		} else {
			packed = false
		}
	}
	before := 0
	for _, l := range b.leaves {
		kind, stored := l.kind()
		if i := strings.IndexByte(l.title, '['); i >= 0 {
			stored += l.title[i : max(i, strings.LastIndexByte(l.title, ']'))+1]
		}
		at := layout{branch: b, leaf: l, kind: kind}
		switch {
		case packed:
			at.before = before
			before += kind.Size() * l.length
			at.after = entrySize - before
		case len(b.leaves) > 1:
			at.kind, stored = columnar.Invalid, stored+" in a leaf list of varying size"
		default:
			at.shape = counted
		}
		if len(b.leaves) > 1 {
			t.add(name+"."+l.name, stored, at)
		} else {
			t.add(name, stored, at)
		}
	}
}

// addElement adds a branch that holds a C++ object, or one member of it.
func (t *Tree) addElement(b *branch, name string) {
	// The streamer type of an array is that of its elements plus one of these.
	const fixedArray, pointerArray, objects = 20, 40, 60
	const plain, inClonesArray, inCollection = 0, 31, 41
	l := b.leaves[0]
	at := layout{branch: b, leaf: l}
	if b.id < 0 {
		at.kind, at.shape = vectorKind(b.holds), vector
		t.add(name, b.holds, at)
		return
	}
	stored := "member of " + b.holds
	if l.elementType > 0 && l.elementType < objects {
		kind := streamerKinds[l.elementType%fixedArray]
		switch {
		case b.branchType == plain && l.elementType < pointerArray:
			at.kind = kind
		case b.branchType == plain:
			at.kind, at.shape, at.before = kind, counted, 1 // after a byte that says "not null"
		case (b.branchType == inClonesArray || b.branchType == inCollection) && l.elementType < fixedArray:
			at.kind, at.shape = kind, counted
		}
	}
	t.add(name, stored, at)
}

func (t *Tree) add(name, stored string, at layout) {
	c := columnar.Column{Name: name, Stored: stored, Bytes: at.branch.bytes}
	switch b := at.branch; {
	case at.kind == columnar.Invalid, strings.Count(at.leaf.title, "[") > 1:
		c.Problem = "only numbers, their one-dimensional arrays and std::vectors of them can be read"
	case b.otherFile != "":
		c.Problem = "its baskets are in another file, " + b.otherFile
	case b.firstEntry != 0 || b.entries < t.entries:
		c.Problem = fmt.Sprintf("it has %d of the tree's %d entries", b.entries, t.entries)
	default:
		list := at.shape != fixed || at.leaf.length > 1 || strings.Contains(at.leaf.title, "[")
		c.Type = columnar.FlatOf(at.kind, list)
		if count := at.leaf.count; at.shape == counted && at.leaf.length == 1 && count != nil && count.branch != nil {
			c.Counter = count.branch.name
			if len(count.branch.leaves) > 1 {
				c.Counter += "." + count.name
			}
		}
	}
	t.Add(c)
	t.layouts = append(t.layouts, at)
}

// cTypes names each kind as ROOT does, and then as C++ may.
var cTypes = map[columnar.Kind][]string{
	columnar.Bool:    {"Bool_t", "bool"},
	columnar.Int8:    {"Char_t", "char", "signed char", "int8_t"},
	columnar.Int16:   {"Short_t", "short", "int16_t"},
	columnar.Int32:   {"Int_t", "int", "int32_t"},
	columnar.Int64:   {"Long64_t", "Long_t", "long", "long long", "int64_t"},
	columnar.Uint8:   {"UChar_t", "unsigned char", "uint8_t"},
	columnar.Uint16:  {"UShort_t", "unsigned short", "uint16_t"},
	columnar.Uint32:  {"UInt_t", "unsigned int", "unsigned", "uint32_t"},
	columnar.Uint64:  {"ULong64_t", "ULong_t", "unsigned long", "unsigned long long", "uint64_t"},
	columnar.Float32: {"Float_t", "float"},
	columnar.Float64: {"Double_t", "double"},
}

// leafKinds gives the signed and the unsigned kind of each class of leaf.
var leafKinds = map[string][2]columnar.Kind{
	"TLeafO": {columnar.Bool, columnar.Bool},
	"TLeafB": {columnar.Int8, columnar.Uint8},
	"TLeafS": {columnar.Int16, columnar.Uint16},
	"TLeafI": {columnar.Int32, columnar.Uint32},
	"TLeafL": {columnar.Int64, columnar.Uint64},
	"TLeafG": {columnar.Int64, columnar.Uint64},
	"TLeafF": {columnar.Float32, columnar.Float32},
	"TLeafD": {columnar.Float64, columnar.Float64},
}

// streamerKinds is indexed by ROOT's EDataType. The types that it leaves out
// are text, or packed in ways that only the streamer information describes.
var streamerKinds = [20]columnar.Kind{
	1: columnar.Int8, 2: columnar.Int16, 3: columnar.Int32, 4: columnar.Int64, 5: columnar.Float32,
	6: columnar.Int32, 8: columnar.Float64, 11: columnar.Uint8, 12: columnar.Uint16, 13: columnar.Uint32,
	14: columnar.Uint64, 16: columnar.Int64, 17: columnar.Uint64, 18: columnar.Bool,
}

// kind gives the kind of a leaf of a C type, and ROOT's name for it.
func (l *leaf) kind() (columnar.Kind, string) {
	kinds, ok := leafKinds[l.class]
	switch {
	case l.class == "TLeafC":
		return columnar.Invalid, "char*"
	case l.class == "TLeafF16":
		return columnar.Invalid, "Float16_t"
	case l.class == "TLeafD32":
		return columnar.Invalid, "Double32_t"
	case !ok:
		return columnar.Invalid, l.class
	case l.unsigned:
		return kinds[1], cTypes[kinds[1]][0]
	}
	return kinds[0], cTypes[kinds[0]][0]
}

// vectorKind gives the kind of the elements of a std::vector or RVec.
func vectorKind(class string) columnar.Kind {
	container, element, _ := strings.Cut(strings.TrimSuffix(class, ">"), "<")
	if container != "vector" && container != "std::vector" && container != "ROOT::VecOps::RVec" {
		return columnar.Invalid
	}
	element, _, _ = strings.Cut(element, ",") // the allocator
	for kind, names := range cTypes {
		if slices.Contains(names, element) {
			return kind
		}
	}
	return columnar.Invalid
}
