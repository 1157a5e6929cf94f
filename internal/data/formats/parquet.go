package formats

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/compress/zstd"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/parquet/parquetreader"
	"github.com/athrun/athrun/internal/data/parquet/parquetwriter"
	"github.com/athrun/athrun/internal/data/records"
)

type parquetContents struct{ file *parquetreader.File }

func readParquet(r io.ReaderAt, size int64) (contents, error) {
	file, err := parquetreader.Open(r, size)
	return parquetContents{file}, err
}

// A Parquet file has one table. Another, such as Runs, is a whole Parquet file in base 64 in its metadata, under
// treeKey and its name. The number is the version of this arrangement.
const treeKey = "athrun_tree_1:"

// maxTreeText keeps the metadata within what pyarrow reads by default.
const maxTreeText = 64 << 20

func (c parquetContents) events(tree string) (columnar.Table, error) {
	text := c.file.Metadata(treeKey + tree)
	if text == "" {
		return c.file, nil
	}
	stored, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return nil, fmt.Errorf("the tree %s is damaged: %w", tree, err)
	}
	table, err := parquetreader.Open(bytes.NewReader(stored), int64(len(stored)))
	if err != nil {
		return nil, fmt.Errorf("the tree %s: %w", tree, err)
	}
	return table, nil
}

func (c parquetContents) trees(tree string) (events string, others []string) {
	for _, key := range c.file.MetadataKeys() {
		if name, ok := strings.CutPrefix(key, treeKey); ok && name == tree {
			events = name
		} else if ok {
			others = append(others, name)
		}
	}
	return events, others
}

func (c parquetContents) text(name string) (string, error) { return c.file.Metadata(name), nil }

var parquetCodecs = map[string]compress.Codec{
	"zstd": &zstd.Codec{Level: zstd.SpeedFastest}, "zlib": &parquet.Gzip, "none": &parquet.Uncompressed,
}

func writeParquet(file *os.File, rows records.Table, o WriteOptions) error {
	codec := parquetCodecs[o.Compression]
	metadata := map[string]string{interfaces.ProvenanceName: o.Provenance}
	for _, other := range o.Others {
		var stored bytes.Buffer
		if err := parquetwriter.Write(&stored, other.Rows, parquetwriter.Options{Codec: codec}); err != nil {
			return err
		}
		if base64.StdEncoding.EncodedLen(stored.Len()) > maxTreeText {
			return fmt.Errorf("the tree %s takes more than %d MiB of metadata; leave it out of Carry, or write a ROOT file", other.Name, maxTreeText>>20)
		}
		metadata[treeKey+other.Name] = base64.StdEncoding.EncodeToString(stored.Bytes())
	}
	return parquetwriter.Write(file, rows, parquetwriter.Options{Codec: codec, Metadata: metadata, Threads: o.Threads})
}
