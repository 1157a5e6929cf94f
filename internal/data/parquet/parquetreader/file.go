package parquetreader

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/athrun/athrun/internal/data/columnar"
)

// Magic starts and ends every Parquet file.
const Magic = "PAR1"

const (
	maxFooter  = 256 << 20
	maxNesting = 64
)

// File is a Parquet file as a columnar.Table.
type File struct {
	columnar.Index
	r           io.ReaderAt
	size        int64
	meta        format.FileMetaData
	fingerprint uint64
	leaves      []leaf // by column
}

// A leaf says how a column is stored. A value's definition level counts the
// optional and repeated groups around it that are present.
type leaf struct {
	physical format.Type
	present  uint8 // the level of a value that is not null
	// For a list, levels from inList up are elements, and the one below is an
	// empty list.
	inList  uint8
	repeats int
	// list is the path of the innermost list that holds the column.
	list string
}

// Open reads the footer of a Parquet file.
func Open(r io.ReaderAt, size int64) (*File, error) {
	const trailerLen = 8
	f := &File{r: r, size: size}
	trailer, err := f.read(nil, max(size-trailerLen, 0), min(size, trailerLen))
	if err != nil {
		return nil, err
	}
	if len(trailer) < trailerLen || string(trailer[4:]) != Magic {
		return nil, errors.New("the Parquet file is truncated: it has no footer")
	}
	length := int64(binary.LittleEndian.Uint32(trailer))
	if length > maxFooter {
		return nil, fmt.Errorf("the Parquet file's footer of %d bytes is over the limit of 256 MiB", length)
	}
	footer, err := f.read(nil, size-trailerLen-length, length)
	if err == nil {
		_, err = unmarshal(footer, &f.meta)
	}
	if err == nil {
		err = f.readSchema()
	}
	if err != nil {
		return nil, fmt.Errorf("the Parquet file's footer is damaged: %w", err)
	}
	f.fingerprint = xxhash.Sum64(footer)
	return f, nil
}

func (f *File) read(buf []byte, at, n int64) ([]byte, error) {
	return columnar.ReadAt(buf, f.r, f.size, at, n)
}

// Entries implements columnar.Table.
func (f *File) Entries() int64 { return f.meta.NumRows }

// Fingerprint implements columnar.Table.
func (f *File) Fingerprint() uint64 { return f.fingerprint }

// Metadata lists the file's key and value pairs.
func (f *File) Metadata() []format.KeyValue { return f.meta.KeyValueMetadata }

// Find implements columnar.Table. The field pt of a list of structures Muon is
// the column Muon.pt, and is also found as Muon_pt.
func (f *File) Find(name string) int {
	if i := f.Index.Find(name); i >= 0 {
		return i
	}
	return slices.IndexFunc(f.Columns(), func(c columnar.Column) bool {
		return strings.ReplaceAll(c.Name, ".", "_") == name
	})
}

func (f *File) readSchema() error {
	if len(f.meta.Schema) == 0 {
		return errors.New("it has no schema")
	}
	w := schemaWalk{file: f, rest: f.meta.Schema[1:]}
	if err := w.children(&f.meta.Schema[0], nil, leaf{}, 0); err != nil {
		return err
	}
	rows := int64(0)
	for _, group := range f.meta.RowGroups {
		if len(group.Columns) != len(f.leaves) || group.NumRows < 0 || group.NumRows > f.meta.NumRows-rows {
			return errors.New("a row group does not match the schema")
		}
		rows += group.NumRows
		for i := range group.Columns {
			f.Columns()[i].Bytes += 8 * max(group.Columns[i].MetaData.NumValues, 0)
		}
	}
	if rows != f.meta.NumRows {
		return fmt.Errorf("its row groups have %d of %d rows", rows, f.meta.NumRows)
	}
	return nil
}

// A schemaWalk visits the schema, which is a tree stored depth first.
type schemaWalk struct {
	file *File
	rest []format.SchemaElement
	// wrapper is the latest repeated group that only holds a list's element.
	wrapper *format.SchemaElement
}

func (w *schemaWalk) children(parent *format.SchemaElement, path []string, outer leaf, depth int) error {
	if depth > maxNesting {
		return fmt.Errorf("its schema is nested more than %d deep", maxNesting)
	}
	_, isList := parent.LogicalType.Value.(*format.ListType)
	isList = isList || parent.ConvertedType.Valid && parent.ConvertedType.V == deprecated.List
	for range parent.NumChildren.V {
		if len(w.rest) == 0 {
			return errors.New("its schema is cut short")
		}
		e, at, name := &w.rest[0], outer, path
		w.rest = w.rest[1:]
		if e.RepetitionType.V != format.Required {
			at.present++
		}
		if e.RepetitionType.V == format.Repeated {
			at.inList = at.present
			at.repeats++
		}
		// The groups that spell out a list are no part of the column's name.
		if !isList && parent != w.wrapper {
			name = append(slices.Clip(path), e.Name)
		}
		if e.RepetitionType.V == format.Repeated {
			at.list = strings.Join(name, ".")
		}
		if isList && e.NumChildren.V == 1 {
			w.wrapper = e
		}
		if e.Type.Valid && e.NumChildren.V == 0 {
			w.file.addLeaf(e, strings.Join(name, "."), at)
		} else if err := w.children(e, name, at, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (f *File) addLeaf(e *format.SchemaElement, name string, at leaf) {
	at.physical = e.Type.V
	c := columnar.Column{Name: name, Stored: at.physical.String()}
	if logical := e.LogicalType.Value; logical != nil {
		c.Stored += " " + logical.String()
	}
	c.Stored = strings.Repeat("list of ", at.repeats) + c.Stored
	if kind := kindOf(e); kind == columnar.Invalid || at.repeats > 1 {
		c.Problem = "only numbers and lists of numbers can be read"
	} else {
		c.Type = columnar.FlatOf(kind, at.repeats == 1)
		if at.list != name {
			c.Counter = at.list
		}
	}
	f.Add(c)
	f.leaves = append(f.leaves, at)
}

var (
	physicalKinds = map[format.Type]columnar.Kind{
		format.Boolean: columnar.Bool, format.Int32: columnar.Int32, format.Int64: columnar.Int64,
		format.Float: columnar.Float32, format.Double: columnar.Float64,
	}
	convertedKinds = map[deprecated.ConvertedType]columnar.Kind{
		deprecated.Int8: columnar.Int8, deprecated.Int16: columnar.Int16,
		deprecated.Int32: columnar.Int32, deprecated.Int64: columnar.Int64,
		deprecated.Uint8: columnar.Uint8, deprecated.Uint16: columnar.Uint16,
		deprecated.Uint32: columnar.Uint32, deprecated.Uint64: columnar.Uint64,
	}
	logicalKinds = map[format.IntType]columnar.Kind{
		{BitWidth: 8, IsSigned: true}: columnar.Int8, {BitWidth: 16, IsSigned: true}: columnar.Int16,
		{BitWidth: 32, IsSigned: true}: columnar.Int32, {BitWidth: 64, IsSigned: true}: columnar.Int64,
		{BitWidth: 8}: columnar.Uint8, {BitWidth: 16}: columnar.Uint16,
		{BitWidth: 32}: columnar.Uint32, {BitWidth: 64}: columnar.Uint64,
	}
)

// kindOf gives Invalid for dates, decimals and the like, whose stored integers
// are not their values.
func kindOf(e *format.SchemaElement) columnar.Kind {
	physical := physicalKinds[e.Type.V]
	var annotated columnar.Kind
	switch integer, ok := e.LogicalType.Value.(*format.IntType); {
	case ok:
		annotated = logicalKinds[*integer]
	case e.ConvertedType.Valid:
		annotated = convertedKinds[e.ConvertedType.V]
	case e.LogicalType.Value == nil:
		return physical
	}
	if !physical.IsInteger() || annotated == columnar.Invalid || max(annotated.Size(), 4) != physical.Size() {
		return columnar.Invalid
	}
	return annotated
}
