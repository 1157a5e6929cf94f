package inputsvc

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/inputcatalog"
	"github.com/athrun/athrun/internal/data/storage"
	"github.com/athrun/athrun/internal/wiring"
)

// This file reads the trees that files have beside their events, such as Runs. They are read whole.

// maxTreeBytes bounds what one such reading decodes, over all files.
const maxTreeBytes = 1 << 30

var (
	_ wiring.TreeReader    = (*selector)(nil)
	_ wiring.TreeReader    = (*sampleService)(nil)
	_ inputcatalog.Carrier = (*selector)(nil)
	_ inputcatalog.Carrier = (*sampleService)(nil)
)

// treeBudget counts decoded bytes against maxTreeBytes.
type treeBudget struct{ used atomic.Int64 }

// decode gives all the entries of some columns.
func (b *treeBudget) decode(t columnar.Table, columns []int) ([]*columnar.Vector, error) {
	vectors := make([]*columnar.Vector, len(columns))
	for i, c := range columns {
		vectors[i] = columnar.NewVector(t.Columns()[c].Type)
	}
	if t.Entries() == 0 || len(columns) == 0 {
		return vectors, nil
	}
	decoders, err := t.Decoders(columns, 0)
	for _, d := range decoders {
		defer d.Close()
	}
	const atOnce = 1 << 10
	var counted int64
	for left := t.Entries(); left > 0 && err == nil; left -= atOnce {
		for i := 0; i < len(decoders) && err == nil; i++ {
			err = decoders[i].Decode(int(min(left, atOnce)), vectors)
		}
		var bytes int64
		for _, v := range vectors {
			bytes += v.Size()
		}
		if b.used.Add(bytes-counted) > maxTreeBytes {
			return nil, fmt.Errorf("it takes more than %d MiB in all files together", maxTreeBytes>>20)
		}
		counted = bytes
	}
	for i := 0; i < len(vectors) && err == nil; i++ {
		err = vectors[i].Check(int(t.Entries()))
	}
	return vectors, err
}

// WillCarry implements inputcatalog.Carrier.
func (s *selector) WillCarry(names []string) { s.carried = append(s.carried, names...) }

// WillCarry implements inputcatalog.Carrier.
func (s *sampleService) WillCarry(names []string) {
	for _, m := range s.samples {
		m.files.WillCarry(names)
	}
}

// Carry implements inputcatalog.Carrier.
func (s *selector) Carry(_ int, names []string) (inputcatalog.Carried, error) {
	return s.carry(names, s.ApplicationMgr.Settings().SkipEvents, s.ApplicationMgr.Counts().Events.Read)
}

// Carry implements inputcatalog.Carrier.
func (s *sampleService) Carry(sample int, names []string) (inputcatalog.Carried, error) {
	m := s.samples[sample]
	return m.files.carry(names, m.first, m.count)
}

// carry reads the trees of the files that have some of count entries from first on. A file without events
// goes with the entry before it, so that of consecutive ranges exactly one has it.
func (s *selector) carry(names []string, first, count int64) (carried inputcatalog.Carried, err error) {
	var files []int
	var end int64
	for i, f := range s.files {
		start := end
		end += f.Entries
		read := min(end, first+count) - max(start, first)
		within := read > 0 || f.Entries == 0 && (start > first || first == 0) && start <= first+count
		if within && len(s.treesOf(i, names)) > 0 {
			files = append(files, i)
			carried.Events, carried.Read = carried.Events+f.Entries, carried.Read+read
		}
	}
	if s.catalog != nil {
		carried.Trees, err = s.cataloguedTrees(files, names)
	} else {
		carried.Trees, err = s.readTrees(files, names)
	}
	return carried, err
}

// treesOf gives those of the names that a file has.
func (s *selector) treesOf(file int, names []string) []string {
	return slices.DeleteFunc(slices.Clone(s.sources[file].others), func(name string) bool { return !slices.Contains(names, name) })
}

func (s *selector) readTrees(files []int, names []string) ([]inputcatalog.Tree, error) {
	var budget treeBudget
	trees := make([][]inputcatalog.Tree, len(s.files))
	err := s.revisit(files, func(i int, f *openFile) error {
		for _, name := range s.treesOf(i, names) {
			tree, err := readWhole(f, name, &budget)
			if err != nil {
				return fmt.Errorf("%s: the tree %s: %w", s.files[i].Name, name, err)
			}
			tree.File, tree.Fingerprint = s.files[i].Name, s.files[i].Fingerprint
			trees[i] = append(trees[i], tree)
		}
		return nil
	})
	return slices.Concat(trees...), err
}

func (s *selector) cataloguedTrees(files []int, names []string) (trees []inputcatalog.Tree, err error) {
	for _, i := range files {
		for _, name := range s.treesOf(i, names) {
			tree, err := s.frozenTrees.Find(s.files[i], name)
			if err != nil {
				return nil, err
			}
			trees = append(trees, tree)
		}
	}
	return trees, nil
}

func readWhole(f *openFile, name string, budget *treeBudget) (inputcatalog.Tree, error) {
	table, err := f.file.Table(name)
	if err != nil {
		return inputcatalog.Tree{}, err
	}
	tree := inputcatalog.Tree{Name: name, Entries: table.Entries(), Index: new(columnar.Index), Vectors: map[string]*columnar.Vector{}}
	var readable []int
	for i, c := range table.Columns() {
		tree.Add(c)
		if c.Type.Kind != columnar.Invalid && tree.Find(c.Name) == i {
			readable = append(readable, i)
		}
	}
	vectors, err := budget.decode(table, readable)
	for i, v := range vectors {
		tree.Vectors[table.Columns()[readable[i]].Name] = v
	}
	return tree, err
}

// ReadTree implements wiring.TreeReader.
func (s *selector) ReadTree(tree string, files []string, rows reflect.Value) error {
	return s.directory.readTree(tree, files, rows, func() []*selector { return []*selector{s} })
}

// ReadTree implements wiring.TreeReader.
func (s *sampleService) ReadTree(tree string, files []string, rows reflect.Value) error {
	return s.directory.readTree(tree, files, rows, func() (selectors []*selector) {
		for _, m := range s.samples {
			selectors = append(selectors, m.files)
		}
		return selectors
	})
}

// A directory has all of a job's input files. It is made for the first call of ReadTree, as each file may have one.
type directory struct {
	once   sync.Once // guards the rest
	files  []listedFile
	byName map[string]listedFile
	err    error
}

type listedFile struct {
	*selector
	index int
}

func (d *directory) list(selectors []*selector) error {
	d.byName = map[string]listedFile{}
	for _, s := range selectors {
		if _, err := s.InputFiles(); err != nil {
			return err
		}
		for i, f := range s.files {
			d.files, d.byName[f.Name] = append(d.files, listedFile{s, i}), listedFile{s, i}
		}
	}
	return nil
}

// readTree appends the rows of the named files, or of all if there are no names.
func (d *directory) readTree(tree string, names []string, rows reflect.Value, selectors func() []*selector) error {
	d.once.Do(func() { d.err = d.list(selectors()) })
	if d.err != nil {
		return d.err
	}
	files := d.files
	if len(names) > 0 {
		files = nil
	}
	for _, name := range names {
		f, ok := d.byName[storage.Redact(name)]
		if !ok {
			return fmt.Errorf("%s is not one of the job's input files", storage.Redact(name))
		}
		files = append(files, f)
	}
	var budget treeBudget
	parts := make([]reflect.Value, len(files))
	err := inParallel(len(files), remoteWidth, func(i int) (err error) {
		f := files[i]
		parts[i], err = f.readRows(f.index, tree, rows.Type(), &budget)
		if err != nil {
			return fmt.Errorf("%s: cannot read the tree %s: %w", f.files[f.index].Name, tree, err)
		}
		return nil
	})
	for i := 0; i < len(parts) && err == nil; i++ {
		rows.Set(reflect.AppendSlice(rows, parts[i]))
	}
	return err
}

// readRows makes a slice of structs from a tree, as if each entry were an event with the key "*". It may run
// while events are being read.
func (s *selector) readRows(file int, tree string, slice reflect.Type, budget *treeBudget) (rows reflect.Value, err error) {
	if slice.Elem().Kind() != reflect.Struct {
		return rows, fmt.Errorf("%v is not a struct with a field for each column", slice.Elem())
	}
	shape, err := columnar.ShapeOf(slice.Elem(), nil)
	if err != nil {
		return rows, err
	}
	f, err := s.openAfresh(file)
	if err != nil {
		return rows, err
	}
	defer f.close()
	if events, others := f.file.Trees(s.treeOf(s.sources[file])); tree == "" || tree != events && !slices.Contains(others, tree) {
		return rows, errors.New("the file has none of that name")
	}
	table, err := f.file.Table(tree)
	if err != nil {
		return rows, err
	}
	row := &product{Column: interfaces.Column{Name: "*", Type: slice.Elem(), Reader: "ReadTree"}, shape: shape, fields: shape.Leaves()}
	for _, field := range row.fields {
		if _, found := row.find(table, field); !found {
			name := row.columnNames(field)[0]
			return rows, fmt.Errorf("it has no column %s%s", name, hint(table, name))
		}
	}
	var p plan
	if err := p.bind(table, row, s.warner(s.files[file].Name)); err != nil {
		return rows, err
	}
	vectors, err := budget.decode(table, p.indices)
	if err != nil {
		return rows, err
	}
	var made records
	if err := made.fill(p.products[0], vectors, 0); err != nil {
		return rows, err
	}
	if len(made.gaps) > 0 {
		return rows, made.gaps[0].error(row, int64(made.gaps[0].events[0]))
	}
	rows = reflect.MakeSlice(slice, int(table.Entries()), int(table.Entries()))
	for i := range rows.Len() {
		made.put(i, rows.Index(i).Addr().Interface())
	}
	return rows, nil
}
