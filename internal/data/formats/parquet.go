package formats

import (
	"io"
	"os"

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

func (c parquetContents) events(string) (columnar.Table, error) { return c.file, nil }

func (c parquetContents) text(name string) (string, error) { return c.file.Metadata(name), nil }

var parquetCodecs = map[string]compress.Codec{
	"zstd": &zstd.Codec{Level: zstd.SpeedFastest}, "zlib": &parquet.Gzip, "none": &parquet.Uncompressed,
}

func writeParquet(file *os.File, rows records.Table, o WriteOptions) error {
	return parquetwriter.Write(file, rows, parquetwriter.Options{
		Codec: parquetCodecs[o.Compression], Key: interfaces.ProvenanceName, Value: o.Provenance, Threads: o.Threads,
	})
}
