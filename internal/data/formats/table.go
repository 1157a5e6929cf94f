package formats

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/parquet/parquetreader"
	"github.com/athrun/athrun/internal/data/records"
	"github.com/athrun/athrun/internal/data/rntuple/rntuplewriter"
	"github.com/athrun/athrun/internal/data/root/rootreader"
)

// table lists every format. A file is read as the first whose magic it starts with, and otherwise as
// the one that has no magic. It is written as the one that its name ends in.
var table = []format{
	{
		name: "ROOT", endings: []string{".root"}, magic: rootreader.Magic,
		read: readROOT, writers: []Writer{
			{Name: "TTree", Write: writeROOT, CheckColumn: checkBranch},
			{Name: "RNTuple", Write: writeRNTuple, CheckColumn: rntuplewriter.CheckColumn, HoldsNulls: true, checkTree: checkRNTupleName},
		},
	},
	{
		name: "Parquet", endings: []string{".parquet"}, magic: parquetreader.Magic,
		read: readParquet, writers: []Writer{
			{Name: "Parquet", Write: writeParquet, CheckColumn: func(records.Column) error { return nil }, HoldsNulls: true, MarksLacking: true, HoldsDecimals: true},
		},
	},
	{
		name: "CSV", endings: []string{".csv", ".tsv", ".gz"},
		read: readCSV,
	},
}

type format struct {
	name    string
	endings []string // in lower case; the first is the usual one
	magic   string   // how every file starts
	read    func(r io.ReaderAt, size int64) (contents, error)
	writers []Writer // the first is the usual one; none if the format is only read
}

// contents is what a reader finds in a file.
type contents interface {
	// events gives the table with a name, which may be empty. Formats that do not name their events ignore one
	// that is not among the others.
	events(tree string) (columnar.Table, error)
	// trees names the table that events gives, if the format names it, and the file's others.
	trees(tree string) (events string, others []string)
	// text gives the text that is stored under a name, or "".
	text(name string) (string, error)
}

// Writer makes the files of one format.
type Writer struct {
	// Name is what a stream's Format calls it.
	Name string
	// Write fills an empty file. Its bytes must not depend on Threads, or on where segments end.
	Write func(file *os.File, rows records.Table, o WriteOptions) error
	// CheckColumn says why the format cannot hold a column of this name and type, or returns nil.
	CheckColumn func(records.Column) error
	// HoldsNulls is false for a format that has only the stand-ins of records.Chunk for them.
	HoldsNulls bool
	// MarksLacking is true for a format in which a column is null, rather than zero, where an input file lacks it.
	MarksLacking bool
	// HoldsDecimals is true for a format that can be given a column of them.
	HoldsDecimals bool
	// checkTree, unless it is nil, refuses more names for WriteOptions.Tree than CanNameTree does.
	checkTree func(name string) error
}

// WriteOptions says how a file is written.
type WriteOptions struct {
	Tree        string // for formats that name their tables
	Compression string // one of Compressions
	Provenance  string
	Threads     int
	// Others are stored beside the events.
	Others []Tree
}

// Tree is a table with a name.
type Tree struct {
	Name string
	Rows records.Table
}

// Compressions lists those that every writer has.
var Compressions = []string{"zstd", "zlib", "none"}

func byEnding(name string) *format {
	for i := range table {
		if slices.Contains(table[i].endings, strings.ToLower(filepath.Ext(name))) {
			return &table[i]
		}
	}
	return nil
}

// HasDataEnding reports whether a file's name ends as those of some format do.
func HasDataEnding(name string) bool { return byEnding(name) != nil }

// WriterFor gives the writer for a stream's properties File, Format and Tree. The format may be empty.
func WriterFor(file, format, tree string) (*Writer, error) {
	f := byEnding(file)
	if f == nil || f.writers == nil {
		return nil, fmt.Errorf("the File %q must end in %s", file, writtenEndings())
	}
	var names []string
	for i, w := range f.writers {
		names = append(names, w.Name)
		if format != "" && !strings.EqualFold(format, w.Name) {
			continue
		}
		if w.checkTree == nil {
			return &f.writers[i], nil
		}
		return &f.writers[i], w.checkTree(tree)
	}
	return nil, fmt.Errorf("the Format is %.100q; a %s file can have %s", format, f.endings[0], oneOf(names))
}

func writtenEndings() string {
	var endings []string
	for _, f := range table {
		if f.writers != nil {
			endings = append(endings, f.endings[0])
		}
	}
	return oneOf(endings)
}

func formatNames() string {
	var names []string
	for _, f := range table {
		names = append(names, f.name)
	}
	return oneOf(names)
}

func oneOf(words []string) string {
	last := len(words) - 1
	if last == 0 {
		return "only " + words[0]
	}
	return strings.Join(words[:last], ", ") + " or " + words[last]
}
