package inputsvc

import (
	"os"
	"path/filepath"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/inputcatalog"
	"github.com/athrun/athrun/internal/data/storage"
)

var _ inputcatalog.Surveyor = (*selector)(nil)

// Survey implements inputcatalog.Surveyor.
func (s *selector) Survey() (*inputcatalog.Catalog, error) {
	if len(s.sources) == 0 {
		return nil, nil
	}
	files, err := s.InputFiles()
	if err != nil {
		return nil, err
	}
	columns, err := s.StoredColumns()
	if err != nil {
		return nil, err
	}
	here, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	catalog := &inputcatalog.Catalog{Skipped: s.skipped}
	var carrying []int
	for i, source := range s.sources {
		if len(s.treesOf(i, s.carried)) > 0 {
			carrying = append(carrying, i)
		}
		path := source.name
		if !storage.IsRemote(path) && !filepath.IsAbs(path) {
			path = here + string(filepath.Separator) + path // Join would take ".." back through a link
		}
		catalog.Files = append(catalog.Files, inputcatalog.File{InputFile: files[i], Path: path, Tree: source.tree, Others: source.others})
	}
	for _, c := range columns {
		if c.Type.Kind != columnar.Invalid {
			catalog.Columns = append(catalog.Columns, inputcatalog.Column{Name: c.Name, Type: c.Type, Counter: c.Counter, Partial: c.Partial, Also: c.Also})
		}
	}
	catalog.Trees, err = s.readTrees(carrying, s.carried)
	return catalog, err
}

// useCatalog stands in for expanding Input and surveying it. A file that no longer has its
// fingerprint is still refused when it is read.
func (s *selector) useCatalog() error {
	catalog, err := inputcatalog.Read(s.Catalog)
	if err != nil {
		return err
	}
	s.adopt(catalog)
	s.frozenTrees = inputcatalog.TreesOf(s.Catalog)
	return nil
}

func (s *selector) adopt(catalog *inputcatalog.Catalog) {
	for _, f := range catalog.Files {
		s.sources = append(s.sources, source{name: f.Path, tree: f.Tree, others: f.Others})
		s.files = append(s.files, f.InputFile)
	}
	s.catalog, s.skipped = catalog, catalog.Skipped
}

func (s *selector) cataloguedColumns() (columns []columnar.Column) {
	for _, c := range s.catalog.Columns {
		columns = append(columns, columnar.Column{Name: c.Name, Type: c.Type, Counter: c.Counter, Partial: c.Partial, Also: c.Also})
	}
	if s.catalog.LacksCounters {
		s.lookUpCounters(columns)
	}
	return columns
}

// lookUpCounters takes the counters from the first file. If that is out of reach, each list stays on
// its own, which is always right.
func (s *selector) lookUpCounters(columns []columnar.Column) {
	f, err := s.openAfresh(0)
	if err != nil {
		return
	}
	defer f.close()
	for i, c := range columns {
		if found := f.Find(c.Name); found >= 0 {
			columns[i].Counter = f.Columns()[found].Counter
		}
	}
}
