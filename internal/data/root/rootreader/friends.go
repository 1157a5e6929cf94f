package rootreader

import (
	"cmp"
	"errors"
	"fmt"
	"path"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/storage"
)

// maxFriends bounds the friends of a tree.
const maxFriends = 64

// A Friend is a tree whose entries belong with those of another, as TTree::AddFriend stored it.
type Friend struct {
	Alias string
	// File is as it was when the friend was added. It is empty for the tree's own file.
	File string
	Tree string
}

// relations reads what follows a tree's branches, as far as its friends.
func (s *streamer) relations() (friends []Friend, indexed bool) {
	s.skipObject()      // leaves
	s.pointer()         // aliases
	s.skip(8 * s.i32()) // an index of the old kind
	s.skip(4 * s.i32())
	start := s.pos
	s.pointer()
	indexed = s.pos > start+4
	objects, _ := s.pointer().([]any)
	for _, object := range objects {
		if f, ok := object.(Friend); ok {
			friends = append(friends, f)
		}
	}
	return friends, indexed
}

func (s *streamer) friend() (f Friend) {
	s.header()
	f.Alias, f.File = s.named()
	f.Tree = s.str()
	return f
}

// AddFriends adds the columns of the tree's friends, but not of theirs. open gives another file by the name
// that the tree has for it. A friend that cannot be read becomes one column that says why.
func (t *Tree) AddFriends(open func(name string) (*File, error)) {
	for i, f := range t.friends {
		if i == maxFriends {
			t.refuseFriend(f, fmt.Errorf("a tree may have %d friends", maxFriends))
			return
		}
		friend, err := t.openFriend(f, open)
		if err != nil {
			t.refuseFriend(f, err)
			continue
		}
		t.adopt(path.Base(f.Alias), friend)
	}
}

func (t *Tree) refuseFriend(f Friend, why error) {
	problem := fmt.Sprintf("the tree %s in %s cannot be read: %v", f.Tree, cmp.Or(storage.Redact(f.File), "this file"), why)
	t.addRefused(f.Alias, "friend tree", problem)
	t.doubt = cmp.Or(t.doubt, "it lacks the columns of a friend, since "+problem)
}

var _ columnar.Doubter = (*Tree)(nil)

// Doubt implements columnar.Doubter. It tells of the first friend that cannot be read.
func (t *Tree) Doubt() string { return t.doubt }

func (t *Tree) openFriend(f Friend, open func(name string) (*File, error)) (friend *Tree, err error) {
	file := t.file
	if f.File != "" && f.File != t.file.writtenAs() {
		file, err = open(f.File)
		if err != nil {
			return nil, err
		}
	}
	o, err := file.FindTree(cmp.Or(f.Tree, f.Alias))
	if err != nil {
		return nil, err
	}
	if !o.IsTree() {
		return nil, errors.New("it is not a TTree")
	}
	if file == t.file && o.Path == t.path { // which is how a TChain of the same name is stored
		return nil, errors.New("the tree does not say which files it is in")
	}
	friend, err = file.Tree(o)
	switch {
	case err != nil:
		return nil, err
	case friend.indexed:
		return nil, errors.New("its entries are matched by an index, and athrun matches them only by their order")
	case friend.entries < t.entries:
		return nil, fmt.Errorf("it has %d of the tree's %d entries", friend.entries, t.entries)
	}
	return friend, nil
}

// adopt names each column of a friend alias.name. As in ROOT, the name alone will do if it is free.
func (t *Tree) adopt(alias string, friend *Tree) {
	renamed := map[string]string{}
	for i, c := range friend.Columns() {
		own, full := c.Name, alias+"."+c.Name
		if t.Find(own) >= 0 {
			c.Name, c.Also = full, columnar.OtherNames{}
		} else {
			c.Also.Spellings = append(c.Also.Spellings, full)
		}
		if c.Counter != "" {
			c.Counter = cmp.Or(renamed[c.Counter], alias+"."+c.Counter)
		}
		renamed[own] = t.add(c, friend.layouts[i])
	}
}

// writtenAs gives the name under which the file was made, or "".
func (f *File) writtenAs() string {
	data, err := f.read(nil, f.begin, f.nameLen)
	if err != nil {
		return ""
	}
	b := buffer{data: data}
	return string(b.key().name)
}
