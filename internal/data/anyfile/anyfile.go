package anyfile

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/csv/csvreader"
	"github.com/athrun/athrun/internal/data/parquet/parquetreader"
	"github.com/athrun/athrun/internal/data/root/rootreader"
	"github.com/athrun/athrun/internal/data/storage"
)

// File is an open input. Its errors do not name it.
type File struct {
	storage.File
	// Format is "ROOT", "Parquet" or "CSV".
	Format string
	// ROOT is set for that format, whose files hold any number of tables.
	ROOT *rootreader.File

	table columnar.Table
}

// Open tells the format by the file's content, and reads its description.
func Open(ctx context.Context, name string, opt storage.Options) (*File, error) {
	bytes, err := storage.Open(ctx, name, opt)
	if err != nil {
		return nil, err
	}
	f := &File{File: bytes}
	if err := f.open(strings.ToLower(path.Ext(storage.Redact(name)))); err != nil {
		return nil, errors.Join(err, bytes.Close())
	}
	return f, nil
}

// foreign names formats that people mistake for supported ones, by their start.
var foreign = map[string]string{
	"PK\x03\x04":       "a ZIP archive or a spreadsheet; unpack it or save it as CSV",
	"\xd0\xcf\x11\xe0": "an Excel workbook; save it as CSV",
	"\x89HDF":          "an HDF5 file; convert it to Parquet",
	"ARROW1":           "an Arrow file; convert it to Parquet",
	"PARE":             "an encrypted Parquet file",
	"version https://": "a Git LFS pointer; fetch the data with git lfs pull",
	"<!DOCTYPE":        "a web page",
	"<!doctype":        "a web page",
	"<html":            "a web page",
}

func (f *File) open(extension string) error {
	size := f.Size()
	if size == 0 {
		return errors.New("the file is empty")
	}
	head, err := columnar.ReadAt(nil, f, size, 0, min(size, 16))
	if err != nil {
		return err
	}
	start := string(head)
	for magic, what := range foreign {
		if strings.HasPrefix(start, magic) && (magic != "PARE" || extension != ".csv") {
			return fmt.Errorf("it is %s", what)
		}
	}
	switch {
	case strings.HasPrefix(start, rootreader.Magic):
		f.Format = "ROOT"
		f.ROOT, err = rootreader.Open(f, size)
	case strings.HasPrefix(start, parquetreader.Magic) && extension != ".csv":
		f.Format = "Parquet"
		f.table, err = parquetreader.Open(f, size)
	case extension == ".root", extension == ".parquet":
		err = fmt.Errorf("it is damaged or misnamed: it does not start as a %s file does", extension)
	default:
		f.Format = "CSV"
		if f.table, err = csvreader.Open(f, size); errors.Is(err, csvreader.ErrNotText) {
			err = errors.New("it is not a ROOT, Parquet or CSV file")
		}
	}
	return err
}

// Table gives the file's event data. In a ROOT file that is the tree with the
// given path, which may be empty; the other formats ignore it.
func (f *File) Table(tree string) (columnar.Table, error) {
	if f.ROOT == nil {
		return f.table, nil
	}
	o, err := f.ROOT.FindTree(tree)
	if err != nil {
		return nil, err
	}
	t, err := f.ROOT.Tree(o)
	if err != nil {
		return nil, err
	}
	return t, nil
}

// Provenance gives the record that athrun stores in its outputs, or "".
func (f *File) Provenance() (string, error) {
	const name = "athrun_provenance"
	if p, ok := f.table.(*parquetreader.File); ok {
		for _, pair := range p.Metadata() {
			if pair.Key == name {
				return pair.Value, nil
			}
		}
	}
	if f.ROOT != nil {
		for _, o := range f.ROOT.Objects() {
			if o.Path == name {
				return f.ROOT.Text(o)
			}
		}
	}
	return "", nil
}
