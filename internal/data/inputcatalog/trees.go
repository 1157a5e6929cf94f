package inputcatalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/data/columnar"
)

// Carrier is an interfaces.IInputCatalog whose files may have trees beside their events.
type Carrier interface {
	// WillCarry announces, in Initialize, names that Carry will be given. A Surveyor puts those trees in its catalog.
	WillCarry(names []string)
	// Carry gives the trees of these names, once the events are done, from the files that a sample's events
	// came from. A job without samples has only sample 0.
	Carry(sample int, names []string) (Carried, error)
}

// Carried has the trees of some files, in the order of those.
type Carried struct {
	Trees []Tree
	// The files have so many Events, of which so many were Read.
	Events, Read int64
}

// Tree is all of one tree of one file.
type Tree struct {
	File, Fingerprint, Name string
	Entries                 int64
	*columnar.Index
	// Vectors has the columns that can be read, by name.
	Vectors map[string]*columnar.Vector
}

// TreesEnding follows a catalog's path to make that of its Trees. They stand apart, since only a merge reads them.
const TreesEnding = ".trees"

const treesFormat = 1

type storedTrees struct {
	Format int          `json:"format"`
	Trees  []storedTree `json:"trees"`
}

type storedTree struct {
	File        string         `json:"file"`
	Fingerprint string         `json:"fingerprint"`
	Name        string         `json:"name"`
	Entries     int64          `json:"entries"`
	Columns     []storedColumn `json:"columns"`
}

// storedColumn has only a name if it cannot be read.
type storedColumn struct {
	Name    string        `json:"name"`
	Type    columnar.Type `json:"type,omitzero"`
	Counter string        `json:"counter,omitempty"`
	Stored  string        `json:"stored,omitempty"`
	storedVector
}

type storedVector struct {
	Offsets   []int          `json:"offsets,omitempty"`
	Nulls     []int          `json:"nulls,omitempty"`
	BigEndian []byte         `json:"big_endian,omitempty"`
	Children  []storedVector `json:"children,omitempty"`
}

func store(v *columnar.Vector) storedVector {
	s := storedVector{Offsets: v.Offsets, Nulls: v.Nulls}
	for _, child := range v.Children {
		s.Children = append(s.Children, store(child))
	}
	if v.Children == nil {
		s.BigEndian = v.BigEndian(nil, 0, v.NumValues())
	}
	return s
}

// fill leaves a vector that fails its Check if the shapes differ.
func (s storedVector) fill(v *columnar.Vector) {
	v.Offsets, v.Nulls = s.Offsets, s.Nulls
	for i := range min(len(v.Children), len(s.Children)) {
		s.Children[i].fill(v.Children[i])
	}
	if v.Children == nil {
		v.AppendBigEndian(s.BigEndian)
	}
}

// MarshalTrees returns the text that FrozenTrees read.
func (c *Catalog) MarshalTrees() ([]byte, error) {
	all := storedTrees{Format: treesFormat}
	for _, t := range c.Trees {
		tree := storedTree{File: t.File, Fingerprint: t.Fingerprint, Name: t.Name, Entries: t.Entries}
		for _, c := range t.Columns() {
			column := storedColumn{Name: c.Name, Counter: c.Counter, Stored: c.Stored}
			if v := t.Vectors[c.Name]; v != nil {
				column.Type, column.storedVector = v.Type, store(v)
			}
			tree.Columns = append(tree.Columns, column)
		}
		all.Trees = append(all.Trees, tree)
	}
	return json.Marshal(all)
}

// FrozenTrees are the Trees of a catalog. Their file is read once, when the first is wanted.
type FrozenTrees struct {
	path string
	read func() (map[treeID]Tree, error)
}

type treeID struct{ fingerprint, name string }

// TreesOf returns those of the catalog at a path.
func TreesOf(catalog string) *FrozenTrees {
	path := catalog + TreesEnding
	return &FrozenTrees{path, sync.OnceValues(func() (map[treeID]Tree, error) { return readTrees(path) })}
}

// Find gives a file's tree, which must not be changed.
func (f *FrozenTrees) Find(file interfaces.InputFile, name string) (Tree, error) {
	trees, err := f.read()
	tree, found := trees[treeID{file.Fingerprint, name}]
	if err == nil && !found {
		err = fmt.Errorf("%s lacks the tree %s of %s", f.path, name, file.Name)
	}
	return tree, err
}

func readTrees(path string) (map[treeID]Tree, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var all storedTrees
	err = json.Unmarshal(text, &all)
	if err == nil && all.Format != treesFormat {
		err = fmt.Errorf("it has format %d, and this athrun reads format %d", all.Format, treesFormat)
	}
	trees := map[treeID]Tree{}
	for i := 0; i < len(all.Trees) && err == nil; i++ {
		var tree Tree
		tree, err = all.Trees[i].restore()
		trees[treeID{tree.Fingerprint, tree.Name}] = tree
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read: %w", path, err)
	}
	return trees, nil
}

func (s storedTree) restore() (Tree, error) {
	tree := Tree{s.File, s.Fingerprint, s.Name, s.Entries, new(columnar.Index), map[string]*columnar.Vector{}}
	for _, c := range s.Columns {
		tree.Add(columnar.Column{Name: c.Name, Type: c.Type, Counter: c.Counter, Stored: c.Stored})
		if c.Type.Kind == columnar.Invalid {
			continue
		}
		v := columnar.NewVector(c.Type)
		c.fill(v)
		if s.Entries < 0 || v.Check(int(s.Entries)) != nil {
			return tree, errors.New("it is damaged")
		}
		tree.Vectors[c.Name] = v
	}
	return tree, nil
}
