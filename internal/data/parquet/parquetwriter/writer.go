package parquetwriter

import (
	"bufio"
	"encoding/binary"
	"io"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"golang.org/x/sync/errgroup"

	"github.com/athrun/athrun/internal/data/records"
)

const magic = "PAR1"

// Options says how a file is written.
type Options struct {
	Codec compress.Codec
	// Metadata is stored in the order of its keys.
	Metadata map[string]string
	// Threads is how many columns are encoded at once. It does not change the bytes.
	Threads int
}

type writer struct {
	out     *bufio.Writer // keeps its first error for Flush
	written int64
	leaves  []leaf
	pagers  []pager // one for each thread
	meta    format.FileMetaData
}

// Write writes the whole table to out.
func Write(out io.Writer, table records.Table, o Options) error {
	s := schemaOf(table.Columns)
	w := &writer{out: bufio.NewWriterSize(out, 256<<10), leaves: s.leaves, pagers: make([]pager, max(1, min(o.Threads, len(s.leaves))))}
	for i := range w.pagers {
		w.pagers[i].codec = o.Codec
	}
	w.meta = format.FileMetaData{
		Version: 1, Schema: s.elements, RowGroups: []format.RowGroup{}, CreatedBy: "athrun version 2 (build parquet-go)",
	}
	for _, key := range slices.Sorted(maps.Keys(o.Metadata)) {
		w.meta.KeyValueMetadata = append(w.meta.KeyValueMetadata, format.KeyValue{Key: key, Value: o.Metadata[key]})
	}
	for range s.leaves {
		w.meta.ColumnOrders = append(w.meta.ColumnOrders, format.ColumnOrder{Value: new(format.TypeDefinedOrder)})
	}
	w.write([]byte(magic))
	if err := table.Clusters(w.writeRowGroup); err != nil {
		return err
	}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &w.meta)
	if err != nil {
		return err
	}
	w.write(append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), magic...))
	return w.out.Flush()
}

func (w *writer) write(b []byte) {
	_, _ = w.out.Write(b)
	w.written += int64(len(b))
}

func (w *writer) writeRowGroup(c *records.Cluster) error {
	chunks := make([]columnChunk, len(w.leaves))
	var next atomic.Int64
	var threads errgroup.Group
	for i := range w.pagers {
		threads.Go(func() (err error) {
			for at := int(next.Add(1)) - 1; at < len(chunks) && err == nil; at = int(next.Add(1)) - 1 {
				chunks[at], err = w.pagers[i].encode(&w.leaves[at], c)
			}
			return err
		})
	}
	if err := threads.Wait(); err != nil {
		return err
	}
	group := format.RowGroup{NumRows: int64(c.Rows), FileOffset: w.written}
	for _, chunk := range chunks {
		chunk.DataPageOffset = w.written
		for _, piece := range chunk.pieces {
			w.write(piece)
		}
		group.Columns = append(group.Columns, format.ColumnChunk{MetaData: chunk.ColumnMetaData})
		group.TotalByteSize += chunk.TotalUncompressedSize
		group.TotalCompressedSize += chunk.TotalCompressedSize
	}
	w.meta.RowGroups = append(w.meta.RowGroups, group)
	w.meta.NumRows += group.NumRows
	return w.out.Flush()
}
