package parquetreader

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/testenv"
)

// A reader appends to each vector that is not nil the whole column with its index.
type reader func(data []byte, vectors []*columnar.Vector) error

var readers = []struct {
	name string
	read reader
}{{"parquetreader", readOurs}, {"parquet-go", readLibrary}}

func readOurs(data []byte, vectors []*columnar.Vector) error {
	f, err := Open(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return err
	}
	for i, v := range vectors {
		if v == nil {
			continue
		}
		decoders, err := f.Decoders([]int{i}, 0)
		if err != nil {
			return err
		}
		err = decoders[0].Decode(int(f.Entries()), vectors[i:i+1])
		decoders[0].Close()
		if err != nil {
			return err
		}
	}
	return nil
}

// readLibrary takes parquet-go's fastest way: whole pages as typed slices, with no parquet.Value.
func readLibrary(data []byte, vectors []*columnar.Vector) error {
	f, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return err
	}
	paths := f.Schema().Columns()
	for i, v := range vectors {
		if v == nil {
			continue
		}
		leaf, _ := f.Schema().Lookup(paths[i]...)
		for _, group := range f.RowGroups() {
			if err := readChunk(group.ColumnChunks()[i], group.NumRows(), byte(leaf.MaxDefinitionLevel), v); err != nil {
				return err
			}
		}
	}
	return nil
}

func readChunk(chunk parquet.ColumnChunk, rows int64, present byte, v *columnar.Vector) error {
	pages := chunk.Pages()
	defer pages.Close()
	for {
		page, err := pages.ReadPage()
		switch {
		case errors.Is(err, io.EOF) && rows == 0:
			return nil
		case err != nil:
			return err
		}
		rows -= page.NumRows()
		if lists := v.Required(); lists.Type.Kind == columnar.List {
			appendOffsets(lists, page, present)
		}
		switch v.Type.Innermost().Kind {
		case columnar.Float32:
			err = appendPage(v, page, (*encoding.Values).Float)
		case columnar.Float64:
			err = appendPage(v, page, (*encoding.Values).Double)
		case columnar.Int32:
			err = appendPage(v, page, (*encoding.Values).Int32)
		default:
			err = appendPage(v, page, (*encoding.Values).Int64)
		}
		parquet.Release(page)
		if err != nil {
			return err
		}
	}
}

// appendOffsets relies on the files having no nulls, so that any level but the highest is an empty list.
func appendOffsets(v *columnar.Vector, page parquet.Page, present byte) {
	definition, end := page.DefinitionLevels(), v.NumValues()
	for i, level := range page.RepetitionLevels() {
		if level == 0 {
			v.Offsets = append(v.Offsets, 0)
		}
		if definition[i] == present {
			end++
		}
		v.Offsets[len(v.Offsets)-1] = end
	}
}

func appendPage[T int32 | int64 | float32 | float64](v *columnar.Vector, page parquet.Page, typed func(*encoding.Values) []T) error {
	data := page.Data()
	if page.Dictionary() == nil {
		values := typed(&data)
		copy(columnar.Extend[T](v, len(values)), values)
		return nil
	}
	words := page.Dictionary().Page().Data()
	dictionary, indices := typed(&words), data.Int32()
	out := columnar.Extend[T](v, len(indices))
	for i, index := range indices {
		if uint(index) >= uint(len(dictionary)) {
			return errors.New("a value is not in the dictionary")
		}
		out[i] = dictionary[index]
	}
	return nil
}

// emptyVectors has one for each column of the kinds that parquet-go gives without conversion.
func emptyVectors(t testing.TB, data []byte) []*columnar.Vector {
	f, err := Open(bytes.NewReader(data), int64(len(data)))
	check(t, err)
	vectors := make([]*columnar.Vector, len(f.Columns()))
	for i, c := range f.Columns() {
		if slices.Contains([]columnar.Kind{columnar.Int32, columnar.Int64, columnar.Float32, columnar.Float64}, c.Type.Innermost().Kind) && !strings.HasPrefix(c.Type.Plain().String(), "[][]") {
			vectors[i] = columnar.NewVector(c.Type)
		}
	}
	return vectors
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func content(t testing.TB, path string) []byte {
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

// generated is a file of muons, as parquet-go writes it.
func generated(t testing.TB, events int, options ...parquet.WriterOption) []byte {
	type event struct {
		Number int64
		MET    float32
		Pt     []float32 `parquet:",list"`
		Charge []int32   `parquet:",list,dict"`
	}
	rng := rand.New(rand.NewPCG(1, 2))
	rows := make([]event, events)
	for i := range rows {
		rows[i] = event{Number: int64(i), MET: rng.Float32()}
		for range rng.IntN(6) {
			rows[i].Pt = append(rows[i].Pt, float32(20*rng.ExpFloat64()))
			rows[i].Charge = append(rows[i].Charge, 2*rng.Int32N(2)-1)
		}
	}
	var file bytes.Buffer
	check(t, parquet.Write(&file, rows, options...))
	return file.Bytes()
}

func values(t testing.TB, read reader, data []byte) []*columnar.Vector {
	vectors := emptyVectors(t, data)
	check(t, read(data, vectors))
	return vectors
}

// same compares vectors by their bits, so that a NaN equals itself.
func same(a, b []*columnar.Vector) bool {
	bits := func(v *columnar.Vector) []byte {
		data, _ := binary.Append(nil, binary.LittleEndian, v.Slice().Interface())
		return data
	}
	return slices.EqualFunc(a, b, func(x, y *columnar.Vector) bool {
		return x == nil || slices.Equal(x.Offsets, y.Offsets) && bytes.Equal(bits(x), bits(y))
	})
}

func TestAgreesWithParquetGo(t *testing.T) {
	data := generated(t, 5000, parquet.Compression(&parquet.Snappy), parquet.PageBufferSize(4096))
	ours := values(t, readOurs, data)
	if ours[0].NumValues() != 5000 || !same(ours, values(t, readLibrary, data)) {
		t.Error("the two readers give different values")
	}
}

func BenchmarkRead(b *testing.B) {
	compare := func(b *testing.B, data []byte) {
		if !same(values(b, readOurs, data), values(b, readLibrary, data)) {
			b.Fatal("the two readers give different values")
		}
		for _, r := range readers {
			b.Run(r.name, func(b *testing.B) {
				vectors := values(b, r.read, data)
				start := testenv.CPUTime(b)
				for b.Loop() {
					for _, v := range vectors {
						if v != nil {
							v.Reset()
						}
					}
					check(b, r.read(data, vectors))
				}
				b.ReportMetric(1e3*(testenv.CPUTime(b)-start).Seconds()/float64(b.N), "cpu-ms/op")
			})
		}
	}
	b.Run("CMS", func(b *testing.B) {
		compare(b, content(b, testenv.Shared(b, "data", "Run2012B_SingleMu-1000.parquet")))
	})
	b.Run("snappy", func(b *testing.B) { compare(b, generated(b, 300_000, parquet.Compression(&parquet.Snappy))) })
	b.Run("zstd", func(b *testing.B) { compare(b, generated(b, 300_000, parquet.Compression(&parquet.Zstd))) })
}

// damagePages changes up to 8 bytes in a copy of the file, before its footer.
func damagePages(rng *rand.Rand, data []byte) []byte {
	data = slices.Clone(data)
	footer := int(binary.LittleEndian.Uint32(data[len(data)-8:]))
	pages := data[len(Magic) : len(data)-8-footer]
	stretch := pages[rng.IntN(len(pages)):]
	for i := range min(len(stretch), 1<<rng.IntN(4)) {
		stretch[i] = byte(rng.Uint32())
	}
	return data
}

func outcome(t testing.TB, read reader, data []byte, got, want []*columnar.Vector) (result string) {
	defer func() {
		if r := recover(); r != nil {
			t.Logf("%v\n%s", r, debug.Stack())
			result = "panics"
		}
	}()
	switch {
	case read(data, got) != nil:
		return "errors"
	case !same(got, want):
		return "misreads"
	}
	return "harmless"
}

// BenchmarkDamage counts what each reader makes of the same 1000 damaged copies of a file. Run it with
// -benchtime 1x. parquet-go may allocate gigabytes.
func BenchmarkDamage(b *testing.B) {
	for _, name := range []string{"zstd.parquet", "lz4.parquet", "types.parquet", "version2.parquet"} {
		data := content(b, testenv.Root(b, "testdata", "input", name))
		for _, r := range readers {
			b.Run(name+"/"+r.name, func(b *testing.B) {
				want := values(b, r.read, data)
				counts := map[string]float64{"errors": 0, "harmless": 0, "misreads": 0, "panics": 0, "most-MiB": 0}
				rng := rand.New(rand.NewPCG(3, 4))
				for range 1000 {
					damaged, got := damagePages(rng, data), emptyVectors(b, data)
					var before, after runtime.MemStats
					runtime.ReadMemStats(&before)
					counts[outcome(b, r.read, damaged, got, want)]++
					runtime.ReadMemStats(&after)
					counts["most-MiB"] = max(counts["most-MiB"], float64(after.TotalAlloc-before.TotalAlloc)/(1<<20))
				}
				for unit, count := range counts {
					b.ReportMetric(count, unit)
				}
			})
		}
	}
}
