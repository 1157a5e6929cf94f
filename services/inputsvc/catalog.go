package inputsvc

import (
	"os"
	"path/filepath"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/columnar/storage"
	"github.com/athrun/athrun/internal/inputcatalog"
)

// Survey implements inputcatalog.Surveyor.
func (s *selector) Survey() (*inputcatalog.Catalog, error) {
	if len(s.names) == 0 {
		return nil, nil
	}
	files, err := s.InputFiles()
	if err != nil {
		return nil, err
	}
	columns, err := s.InputColumns()
	if err != nil {
		return nil, err
	}
	here, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	catalog := new(inputcatalog.Catalog)
	for i, path := range s.names {
		if !storage.IsRemote(path) && !filepath.IsAbs(path) {
			path = here + string(filepath.Separator) + path // Join would take ".." back through a link
		}
		catalog.Files = append(catalog.Files, inputcatalog.File{InputFile: files[i], Path: path})
	}
	for _, c := range columns {
		if c.Type != nil {
			catalog.Columns = append(catalog.Columns, inputcatalog.Column{Name: c.Name, Type: c.Type.String()})
		}
	}
	return catalog, nil
}

// useCatalog stands in for expanding Input and surveying it. A file that no longer has its
// fingerprint is still refused when it is read.
func (s *selector) useCatalog() error {
	catalog, err := inputcatalog.Read(s.Catalog)
	if err != nil {
		return err
	}
	for _, f := range catalog.Files {
		s.names, s.files = append(s.names, f.Path), append(s.files, f.InputFile)
	}
	for _, c := range catalog.Columns {
		s.catalogued = append(s.catalogued, interfaces.Column{Name: c.Name, Type: c.GoType()})
	}
	return nil
}
