package formats

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/records"
	"github.com/athrun/athrun/internal/data/storage"
	"github.com/athrun/athrun/internal/testenv"
)

var (
	comparedFiles   = flag.String("files", "", "`globs` of the files to compare with uproot and pyarrow, or all for every public one")
	comparedEntries = flag.Int64("entries", 2000, "how many entries of each table to compare")
)

// A copiedTable tells testdata/compare.py what athrun made of a table.
type copiedTable struct {
	File, Table string
	// Problem says why the table cannot be opened.
	Problem string
	Entries int64
	Columns []copiedColumn
	// Copy is a Parquet file of the columns that have no Problem, each named by its place in Columns.
	Copy string
}

type copiedColumn struct {
	Name, Problem string
	// Failed marks a column that was offered and then did not decode.
	Failed bool
}

// TestColumnsEqualUprootAndPyarrow copies public files to Parquet, and has Python compare each column of the
// copies with what uproot or pyarrow reads of the originals. It takes the small files. For the share of all
// columns that are equal, and the reasons for the rest:
//
//	go test ./internal/data/formats -run ColumnsEqual -v -args -files all
func TestColumnsEqualUprootAndPyarrow(t *testing.T) {
	python := testenv.Python(t, "-W", "ignore", "testdata/compare.py")
	var tables []copiedTable
	for _, path := range filesToCompare(t) {
		tables = append(tables, copyTables(t, path)...)
	}
	manifest, err := json.Marshal(tables)
	if err != nil {
		t.Fatal(err)
	}
	python.Stdin = bytes.NewReader(manifest)
	report, err := python.CombinedOutput()
	t.Logf("\n%s", report)
	if err != nil {
		t.Error(err)
	}
}

func filesToCompare(t *testing.T) (paths []string) {
	const small = 20_000
	globs := strings.Fields(*comparedFiles)
	if *comparedFiles == "" || *comparedFiles == "all" {
		formats, data := testenv.Shared(t, "formats"), testenv.Shared(t, "data")
		globs = []string{formats + "/*/*", data + "/*.root", data + "/*.parquet", data + "/*.csv"}
	}
	for _, glob := range globs {
		matches, _ := filepath.Glob(glob)
		if len(matches) == 0 {
			t.Fatalf("no file matches %s", glob)
		}
		for _, path := range matches {
			if *comparedFiles != "" || len(content(t, path)) < small {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

func copyTables(t *testing.T, path string) (tables []copiedTable) {
	f, err := Open(t.Context(), path, storage.DefaultOptions)
	if err != nil {
		return []copiedTable{{File: path, Problem: err.Error()}}
	}
	defer f.Close()
	if f.ROOT == nil {
		return []copiedTable{copyTable(t, f, copiedTable{File: path})}
	}
	for _, o := range f.ROOT.Objects() {
		if o.IsTree() || o.IsRNTuple() {
			tables = append(tables, copyTable(t, f, copiedTable{File: path, Table: o.Path}))
		}
	}
	return tables
}

func copyTable(t *testing.T, f *File, copied copiedTable) copiedTable {
	table, err := f.Table(copied.Table)
	if err != nil {
		copied.Problem = err.Error()
		return copied
	}
	copied.Entries = min(table.Entries(), *comparedEntries)
	var columns []records.Column
	var vectors []*columnar.Vector
	for i, c := range table.Columns() {
		column := copiedColumn{Name: c.Name, Problem: c.Problem}
		if c.Problem == "" {
			v, err := readFirst(table, i, int(copied.Entries))
			if err != nil {
				column.Problem, column.Failed = err.Error(), true
			} else {
				columns, vectors = append(columns, records.Column{Name: strconv.Itoa(i), Type: c.Type}), append(vectors, v)
			}
		}
		copied.Columns = append(copied.Columns, column)
	}
	if len(columns) > 0 {
		copied.Copy = writeVectors(t, "copy.parquet", "", columns, vectors)
	}
	return copied
}

// readFirst decodes a column's first n entries, in a few steps.
func readFirst(table columnar.Table, column, n int) (*columnar.Vector, error) {
	decoders, err := table.Decoders([]int{column}, 0)
	if err != nil {
		return nil, err
	}
	defer decoders[0].Close()
	v := columnar.NewVector(table.Columns()[column].Type)
	for done, step := 0, 1+n/3; done < n; done += step {
		if err := decoders[0].Decode(min(step, n-done), []*columnar.Vector{v}); err != nil {
			return nil, err
		}
	}
	return v, v.Check(n)
}

// writeVectors takes columns through a segment into a new file, and returns its path.
func writeVectors(t testing.TB, name, format string, columns []records.Column, vectors []*columnar.Vector) string {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	folder := t.TempDir()
	rows, err := records.CreateUnnamed(folder)
	must(err)
	for entry := range vectors[0].Len() {
		var row []byte
		for _, v := range vectors {
			row = records.AppendEntries(row, v, entry, entry+1)
		}
		must(rows.Append(row))
	}
	segment, err := rows.Close()
	must(err)
	defer segment.Release()
	file, err := os.Create(filepath.Join(folder, name))
	must(err)
	defer file.Close()
	writer, err := WriterFor(name, format, "Events")
	must(err)
	table := records.Table{Columns: columns, Segments: []records.Segment{segment}}
	must(writer.Write(file, table, WriteOptions{Tree: "Events", Compression: "zstd", Threads: 2}))
	return file.Name()
}
