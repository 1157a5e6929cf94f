package formats

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/root/rootreader"
	"github.com/athrun/athrun/internal/data/storage"
)

// File is an open input. Its errors do not name it.
type File struct {
	storage.File
	// Format is its name in the table, such as "Parquet".
	Format string
	// ROOT is set for that format, whose files hold any number of tables.
	ROOT *rootreader.File

	contents contents
	friends  friendFiles
}

// Open tells the format by the file's content, and reads its description.
func Open(ctx context.Context, name string, opt storage.Options) (*File, error) {
	bytes, err := storage.Open(ctx, name, opt)
	if err != nil {
		return nil, err
	}
	f := &File{File: bytes, friends: friendFiles{ctx: ctx, beside: name, options: opt}}
	if err := f.open(strings.ToLower(path.Ext(storage.Redact(name)))); err != nil {
		return nil, errors.Join(err, bytes.Close())
	}
	return f, nil
}

// errOtherFormat is from a reader that was tried for want of a magic, and does not know the file.
var errOtherFormat = errors.New("it is of another format")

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
	format, err := recognise(start, extension)
	if err != nil {
		return err
	}
	f.Format = format.name
	f.contents, err = format.read(f, size)
	if errors.Is(err, errOtherFormat) {
		return fmt.Errorf("it is not a %s file", formatNames())
	}
	if root, ok := f.contents.(rootContents); ok {
		root.friends = &f.friends
		f.ROOT, f.contents = root.file, root
	}
	return err
}

// recognise chooses the format for a file's first bytes and the ending of its name.
func recognise(start, extension string) (*format, error) {
	var text *format
	for i := range table {
		f := &table[i]
		switch {
		case f.magic == "":
			text = f
		case f.name == "Parquet" && extension == ".csv": // a column's name may start with PAR1
		case strings.HasPrefix(start, f.magic), f.name == "ROOT" && strings.HasPrefix(start, rootreader.NegativeMagic):
			return f, nil
		}
	}
	if named := byEnding(extension); named != nil && named != text {
		return nil, fmt.Errorf("it is damaged or misnamed: it does not start as a %s file does", extension)
	}
	return text, nil
}

// Table gives the file's event data. In a ROOT file that is the tree with the
// given path, which may be empty; the other formats ignore it unless it is one of Trees' others.
func (f *File) Table(tree string) (columnar.Table, error) { return f.contents.events(tree) }

// Trees names the tree that Table gives, or "" in a format without names, and the file's other trees.
func (f *File) Trees(tree string) (events string, others []string) { return f.contents.trees(tree) }

// Provenance gives the record that athrun stores in its outputs, or "".
func (f *File) Provenance() (string, error) { return f.contents.text(interfaces.ProvenanceName) }
