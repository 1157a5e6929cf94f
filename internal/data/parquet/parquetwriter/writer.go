package parquetwriter

import (
	"encoding/binary"
	"io"
	"math"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"golang.org/x/sync/errgroup"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/records"
)

// Options says how a file is written.
type Options struct {
	Codec compress.Codec
	// Key and Value make one entry of the file's metadata.
	Key, Value string
	// Threads is how many columns are encoded at once. It does not change the bytes.
	Threads int
}

// Write writes the whole table to out.
func Write(out io.Writer, table records.Table, o Options) error {
	w := parquet.NewWriter(out, schemaOf(table.Columns), parquet.Compression(o.Codec),
		parquet.KeyValueMetadata(o.Key, o.Value), parquet.CreatedBy("athrun", "1", "parquet-go"),
		parquet.PageBufferSize(pageBytes(len(table.Columns))))
	err := table.Clusters(func(c *records.Cluster) error {
		var group errgroup.Group
		threads := max(1, o.Threads)
		for first := range min(threads, len(table.Columns)) {
			group.Go(func() error {
				values := make([]parquet.Value, 0, batchValues)
				for i := first; i < len(table.Columns); i += threads {
					if err := writeChunk(w.ColumnWriters()[i], i, table.Columns[i].Type, c.Chunks[i], values); err != nil {
						return err
					}
				}
				return nil
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
		return w.Flush()
	})
	if err != nil {
		return err
	}
	return w.Close()
}

// pageBytes keeps the buffers of a wide table, one for each column, to about 8 MiB in all.
func pageBytes(columns int) int { return min(max(8<<20/columns, 8<<10), 256<<10) }

const batchValues = 1024

func writeChunk(w *parquet.ColumnWriter, column int, t columnar.Type, chunk records.Chunk, values []parquet.Value) error {
	kind := t.Innermost().Kind
	size, data, valueOf := kind.Size(), chunk.Innermost().Data, kinds[kind].value
	for row := 0; len(data) > 0 || row < len(chunk.Lengths); row++ {
		switch {
		case t.Kind != columnar.List:
			values, data = append(values, valueOf(data)), data[size:] // a required column has no levels
		case chunk.Lengths[row] == 0:
			values = append(values, parquet.Value{}.Level(0, 0, column))
		default:
			for i := range int(chunk.Lengths[row]) {
				values, data = append(values, valueOf(data).Level(min(i, 1), 1, column)), data[size:]
			}
		}
		if len(values) >= batchValues*3/4 {
			if _, err := w.WriteRowValues(values); err != nil {
				return err
			}
			values = values[:0]
		}
	}
	if _, err := w.WriteRowValues(values); err != nil {
		return err
	}
	return w.Flush()
}

var be = binary.BigEndian

// kinds gives each kind's Parquet type, and reads one value in big-endian.
var kinds = [...]struct {
	node  parquet.Node
	value func([]byte) parquet.Value
}{
	columnar.Bool:    {parquet.Leaf(parquet.BooleanType), func(b []byte) parquet.Value { return parquet.BooleanValue(b[0] != 0) }},
	columnar.Int8:    {parquet.Int(8), func(b []byte) parquet.Value { return parquet.Int32Value(int32(int8(b[0]))) }},
	columnar.Uint8:   {parquet.Uint(8), func(b []byte) parquet.Value { return parquet.Int32Value(int32(b[0])) }},
	columnar.Int16:   {parquet.Int(16), func(b []byte) parquet.Value { return parquet.Int32Value(int32(int16(be.Uint16(b)))) }},
	columnar.Uint16:  {parquet.Uint(16), func(b []byte) parquet.Value { return parquet.Int32Value(int32(be.Uint16(b))) }},
	columnar.Int32:   {parquet.Int(32), value32},
	columnar.Uint32:  {parquet.Uint(32), value32},
	columnar.Int64:   {parquet.Int(64), value64},
	columnar.Uint64:  {parquet.Uint(64), value64},
	columnar.Float32: {parquet.Leaf(parquet.FloatType), func(b []byte) parquet.Value { return parquet.FloatValue(math.Float32frombits(be.Uint32(b))) }},
	columnar.Float64: {parquet.Leaf(parquet.DoubleType), func(b []byte) parquet.Value { return parquet.DoubleValue(math.Float64frombits(be.Uint64(b))) }},
}

func value32(b []byte) parquet.Value { return parquet.Int32Value(int32(be.Uint32(b))) }
func value64(b []byte) parquet.Value { return parquet.Int64Value(int64(be.Uint64(b))) }

// orderedGroup keeps the columns' order, where a parquet.Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func schemaOf(columns []records.Column) *parquet.Schema {
	g := orderedGroup{Group: parquet.Group{}}
	for _, c := range columns {
		node := kinds[c.Type.Innermost().Kind].node
		if c.Type.Kind == columnar.List {
			node = parquet.List(node)
		}
		g.Group[c.Name] = node
		g.fields = append(g.fields, parquet.Group{c.Name: node}.Fields()[0])
	}
	return parquet.NewSchema("schema", g)
}
