package rootreader

import (
	"cmp"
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
	path        string
	entries     int64
	fingerprint uint64
	layouts     []layout // by column
	// spellings has the columns by their other names.
	spellings map[string]int
	friends   []Friend
	doubt     string
	indexed   bool

	// Of these, only leafLayouts is used once the columns are listed.
	dictionary *dictionary
	// plainLayouts has the columns of numbers by the parent and the name of their branch, and
	// leafLayouts by their leaf.
	plainLayouts map[*branch]map[string]layout
	leafLayouts  map[*leaf]layout
	trials       map[string]string // by stored type, the problem that it showed
	leavesByName map[string]*leaf
	// labels counts the branches of each name, and repeats the columns of each name after the first.
	labels, repeats map[string]int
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
	// streamed entries are anything but plain numbers, and are read one by one.
	streamed
)

// A layout says where a column's values lie in its branch's baskets.
type layout struct {
	tree   *Tree // which is a friend's for its columns
	branch *branch
	shape  shape
	stream stream // if the shape is streamed; the others have the rest

	leaf *leaf
	kind columnar.Kind
	// before and after count the bytes of an entry that are not this column's.
	before, after int
}

// A stream says how to read one entry.
type stream struct {
	// counts are the columns of integers that the entry's lengths are in.
	counts []layout
	// read appends the entry to v. It is given that entry of each of the counts.
	read func(r *entry, v *columnar.Vector, counts []*columnar.Vector)
}

// Tree reads the description of a tree. It has no columns of its friends until AddFriends.
func (f *File) Tree(o Object) (*Tree, error) {
	data, err := f.Payload(o)
	if err != nil {
		return nil, fmt.Errorf("tree %s is damaged: %w", o.Path, err)
	}
	s := newStreamer(data, o.key)
	entries, branches, version := s.tree(o.Class)
	if s.err != nil {
		return nil, fmt.Errorf("tree %s cannot be read: %w", o.Path, s.err)
	}
	// The header has the file's UUID, and the record the size of each basket.
	t := &Tree{file: f, path: o.Path, entries: entries, fingerprint: xxhash.Sum64(f.header) ^ xxhash.Sum64(data),
		spellings: map[string]int{}, dictionary: newDictionary(f), trials: map[string]string{}, repeats: map[string]int{},
		plainLayouts: map[*branch]map[string]layout{}, leafLayouts: map[*leaf]layout{}}
	leaves := len(s.leaves) // most are one column
	t.Index, t.layouts = columnar.NewIndex(leaves), make([]layout, 0, leaves)
	t.labels, t.leavesByName = make(map[string]int, leaves), make(map[string]*leaf, leaves)
	if version != geant4Tree {
		t.friends, t.indexed = s.relations()
	}
	for _, b := range branches {
		t.addBranch(b, "")
	}
	t.dictionary, t.plainLayouts = nil, nil
	return t, nil
}

// Entries implements columnar.Table.
func (t *Tree) Entries() int64 { return t.entries }

// Fingerprint implements columnar.Table.
func (t *Tree) Fingerprint() uint64 { return t.fingerprint }

// Find implements columnar.Table. An array such as fVtx[3] is found with or without its dimensions.
func (t *Tree) Find(name string) int {
	if i := t.Index.Find(name); i >= 0 {
		return i
	}
	if i, ok := t.spellings[name]; ok {
		return i
	}
	return t.Index.Find(columnar.WithoutDimensions(name))
}

func (t *Tree) addBranch(b *branch, parent string) {
	name := b.name
	if t.Index.Find(name) >= 0 && parent != "" {
		name = parent + "." + name // two split objects have a member of this name
	}
	t.labels[name]++
	b.label = name
	if n := t.labels[name]; n > 1 {
		b.label = fmt.Sprintf("%s_%d", name, n)
	}
	switch hasData := len(b.leaves) == 1 && len(b.branches) == 0; {
	case b.problem != "":
		t.addRefused(name, cmp.Or(b.holds, b.class), b.problem)
		return
	case b.class == "TBranch" && len(b.leaves) > 0:
		t.addLeaves(b, name)
	case b.class == "TBranchElement" && hasData:
		t.addElement(b, name)
	case b.class == "TBranchObject" && hasData:
		t.addObject(b, name)
	case len(b.branches) == 0:
		t.addRefused(name, b.holds, noData)
	}
	for _, child := range b.branches {
		child.parent = b
		t.addBranch(child, strings.TrimSuffix(name, "."))
	}
}

const noData = "the file describes no data in it"

// addPlain adds a number or a list of numbers that are stored as they are in memory.
func (t *Tree) addPlain(name, stored string, at layout) {
	at.tree = t
	c := columnar.Column{Name: name, Stored: stored, Bytes: at.branch.bytes, Problem: t.problemOf(at.branch)}
	if c.Problem == "" {
		list := at.shape != fixed || at.leaf.length > 1 || strings.Contains(at.leaf.title, "[")
		c.Type = columnar.FlatOf(at.kind, list)
		if at.shape == counted && at.leaf.length == 1 {
			c.Counter = counterName(at.leaf.count)
		}
		if c.Type.Kind.IsInteger() {
			t.leafLayouts[at.leaf] = at
		}
		if parent := at.branch.parent; parent != nil && at.kind.IsInteger() && at.leaf.length == 1 {
			if t.plainLayouts[parent] == nil {
				t.plainLayouts[parent] = map[string]layout{}
			}
			t.plainLayouts[parent][at.branch.name] = at
		}
	}
	t.add(c, at)
}

// countLayout finds a leaf that counts others, if it is a column of integers.
func (t *Tree) countLayout(count *leaf) (layout, bool) {
	if b := count.branch; b != nil && b.isCollection() {
		return t.lengthLayout(b), true
	}
	at, ok := t.leafLayouts[count]
	return at, ok
}

// counterName is that of the column of a leaf that counts others, or "" for nil.
func counterName(count *leaf) string {
	if count == nil || count.branch == nil {
		return ""
	}
	name := cmp.Or(count.branch.label, count.branch.name)
	if len(count.branch.leaves) > 1 {
		return name + "." + count.name
	}
	return name
}

// addStreamed adds a column with the type of some values, and one that is refused for each member that they omit.
func (t *Tree) addStreamed(c columnar.Column, b *branch, values codec, s stream) {
	problem := cmp.Or(values.problem, t.problemOf(b))
	at := layout{tree: t, branch: b, shape: streamed, stream: s}
	c.Type, c.Bytes = values.Type, b.bytes
	if problem == "" && values.doubtful && values.hasData() {
		problem = t.try(c, at)
	}
	if problem != "" || !values.hasData() {
		t.addRefused(c.Name, c.Stored, cmp.Or(problem, noData))
		return
	}
	if bare, dotted := strings.CutSuffix(c.Name, "."); dotted { // as ROOT asks of an object that may be split
		c.Name, c.Also.Spellings = bare, []string{c.Name}
	}
	name := t.add(c, at)
	for _, o := range values.omitted {
		t.addRefused(name+o.suffix, o.stored, o.problem)
	}
}

func (t *Tree) addRefused(name, stored, problem string) {
	t.add(columnar.Column{Name: name, Stored: stored, Problem: problem}, layout{})
}

func (t *Tree) problemOf(b *branch) string {
	switch {
	case b.otherFile != "":
		return "its baskets are in another file, " + b.otherFile
	case b.firstEntry != 0 || b.entries < t.entries:
		return fmt.Sprintf("it has %d of the tree's %d entries", b.entries, t.entries)
	}
	return ""
}

// add gives the name under which it added the column. The second of one name is name_2, and so on.
func (t *Tree) add(c columnar.Column, at layout) string {
	if first := t.Index.Find(c.Name); first >= 0 {
		name := c.Name
		for t.Index.Find(c.Name) >= 0 {
			t.repeats[name]++
			c.Name = fmt.Sprintf("%s_%d", name, 1+t.repeats[name])
		}
		t.Columns()[first].Doubt = fmt.Sprintf("several branches are named %s; this reads the first, and the last is %s", name, c.Name)
	}
	// A leaf of a branch whose name ends in a dot has two dots before its name.
	if bare := strings.ReplaceAll(columnar.WithoutDimensions(c.Name), "..", "."); bare != c.Name && !slices.Contains(c.Also.Spellings, bare) {
		c.Also.Spellings = append(c.Also.Spellings, bare)
	}
	for _, spelling := range c.Also.Spellings {
		if _, taken := t.spellings[spelling]; !taken {
			t.spellings[spelling] = len(t.layouts)
		}
	}
	t.Add(c)
	t.layouts = append(t.layouts, at)
	return c.Name
}
