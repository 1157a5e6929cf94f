package formats

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/parquet/parquetreader"
	"github.com/athrun/athrun/internal/data/records"
	"github.com/athrun/athrun/internal/data/root/rootreader"
)

// table lists every format. A file is read as the first whose magic it starts with, and otherwise as
// the one that has no magic. It is written as the one that its name ends in.
var table = []format{
	{
		name: "ROOT", endings: []string{".root"}, magic: rootreader.Magic,
		read: readROOT, writer: &Writer{Write: writeROOT, CheckColumn: checkBranch},
	},
	{
		name: "Parquet", endings: []string{".parquet"}, magic: parquetreader.Magic,
		read: readParquet, writer: &Writer{Write: writeParquet, CheckColumn: func(records.Column) error { return nil }},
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
	writer  *Writer // nil if the format is only read
}

// contents is what a reader finds in a file.
type contents interface {
	// events gives the table with a name, which may be empty. Formats with one table ignore it.
	events(tree string) (columnar.Table, error)
	// text gives the text that is stored under a name, or "".
	text(name string) (string, error)
}

// Writer makes the files of one format.
type Writer struct {
	// Write fills an empty file. Its bytes must not depend on Threads, or on where segments end.
	Write func(file *os.File, rows records.Table, o WriteOptions) error
	// CheckColumn says why the format cannot hold a column of this name and type, or returns nil.
	CheckColumn func(records.Column) error
}

// WriteOptions says how a file is written.
type WriteOptions struct {
	Tree        string // for formats that name their tables
	Compression string // one of Compressions
	Provenance  string
	Threads     int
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

// WriterFor gives the writer for a file's name, or nil if there is none.
func WriterFor(name string) *Writer {
	if f := byEnding(name); f != nil {
		return f.writer
	}
	return nil
}

// WrittenEndings lists, for a message, the endings that have a writer.
func WrittenEndings() string {
	var endings []string
	for _, f := range table {
		if f.writer != nil {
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
	return strings.Join(words[:last], ", ") + " or " + words[last]
}
