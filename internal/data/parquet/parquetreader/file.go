package parquetreader

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/athrun/athrun/internal/data/columnar"
)

// Magic starts and ends every Parquet file.
const Magic = "PAR1"

const maxFooter = 256 << 20

// File is a Parquet file as a columnar.Table.
type File struct {
	columnar.Index
	r           io.ReaderAt
	size        int64
	meta        footer
	fingerprint uint64
	leaves      []leaf // by column
	nameBytes   int    // of all the columns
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
	encoded, err := f.read(nil, size-trailerLen-length, length)
	if err == nil {
		_, err = unmarshal(encoded, &f.meta)
	}
	if err == nil {
		err = f.readSchema()
	}
	if err != nil {
		return nil, fmt.Errorf("the Parquet file's footer is damaged: %w", err)
	}
	f.fingerprint = xxhash.Sum64(encoded)
	return f, nil
}

func (f *File) read(buf []byte, at, n int64) ([]byte, error) {
	return columnar.ReadAt(buf, f.r, f.size, at, n)
}

// Entries implements columnar.Table.
func (f *File) Entries() int64 { return f.meta.NumRows }

// Fingerprint implements columnar.Table.
func (f *File) Fingerprint() uint64 { return f.fingerprint }

// MetadataKeys lists the keys of the file's metadata.
func (f *File) MetadataKeys() (keys []string) {
	for _, pair := range f.meta.Metadata {
		keys = append(keys, pair.Key)
	}
	return keys
}

// Metadata gives the value of one of the file's keys, or "".
func (f *File) Metadata(key string) string {
	for _, pair := range f.meta.Metadata {
		if pair.Key == key {
			return pair.Value
		}
	}
	return ""
}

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
	rows, claimed := int64(0), f.meta.NumRows
	if claimed == 0 { // some writers leave it out
		claimed = math.MaxInt64
	}
	for _, group := range f.meta.RowGroups {
		if len(group.Columns) != len(f.leaves) || group.NumRows < 0 || group.NumRows > claimed-rows {
			return errors.New("a row group does not match the schema")
		}
		rows += group.NumRows
		for i := range group.Columns {
			chunk := &group.Columns[i].MetaData
			f.Columns()[i].Bytes += 8 * max(chunk.NumValues, 0)
			if holdsBytes(chunk.Type) {
				f.Columns()[i].Bytes += max(chunk.TotalUncompressedSize, chunk.Sizes.StringBytes, 0)
			}
		}
	}
	if rows != f.meta.NumRows && f.meta.NumRows != 0 {
		return fmt.Errorf("its row groups have %d of %d rows", rows, f.meta.NumRows)
	}
	f.meta.NumRows = rows
	return nil
}
