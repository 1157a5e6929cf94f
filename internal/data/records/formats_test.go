package records_test

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"go-hep.org/x/hep/groot/rhist"
	"go-hep.org/x/hep/groot/riofs"
	"go-hep.org/x/hep/groot/rtree"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/parquet/parquetwriter"
	"github.com/athrun/athrun/internal/data/records"
	"github.com/athrun/athrun/internal/data/root/rootwriter"
	"github.com/athrun/athrun/internal/testenv"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sample is the table that testdata/sample.py describes.
type sample struct {
	columns []records.Column
	cells   []func(row []byte, entry int) []byte
}

func scalar[T columnar.Element](s *sample, name string, kind columnar.Kind, value func(entry int) T) {
	put := records.Appender[T]()
	s.columns = append(s.columns, records.Column{Name: name, Type: columnar.Type{Kind: kind}})
	s.cells = append(s.cells, func(row []byte, entry int) []byte { return put(row, value(entry)) })
}

func list[T columnar.Element](s *sample, name, counter string, kind columnar.Kind, length func(entry int) int, value func(int) T) {
	put := records.Appender[T]()
	s.columns = append(s.columns, records.Column{Name: name, Type: columnar.FlatOf(kind, true), Counter: counter})
	s.cells = append(s.cells, func(row []byte, entry int) []byte {
		row = records.AppendLength(row, length(entry))
		for i := range length(entry) {
			row = put(row, value(entry+i))
		}
		return row
	})
}

func both[T columnar.Element](s *sample, name string, kind columnar.Kind, value func(int) T) {
	scalar(s, name, kind, value)
	list(s, "Jet_"+name, "nJet", kind, func(entry int) int { return entry % 4 }, value)
}

// wrapping runs through the whole range of an integer type.
func wrapping[T columnar.Number](i int) T { return T(uint64(i) * 0x9E3779B97F4A7C15) }

func fraction[T float32 | float64](i int) T {
	if i < 3 {
		return T([]float64{math.Inf(-1), math.NaN(), math.Copysign(0, -1)}[i])
	}
	return T(i) / 7
}

func newSample() *sample {
	s := new(sample)
	both(s, "bool", columnar.Bool, func(i int) bool { return i%3 == 0 })
	both(s, "int8", columnar.Int8, wrapping[int8])
	both(s, "uint8", columnar.Uint8, wrapping[uint8])
	both(s, "int16", columnar.Int16, wrapping[int16])
	both(s, "uint16", columnar.Uint16, wrapping[uint16])
	both(s, "int32", columnar.Int32, wrapping[int32])
	both(s, "uint32", columnar.Uint32, wrapping[uint32])
	both(s, "int64", columnar.Int64, wrapping[int64])
	both(s, "uint64", columnar.Uint64, wrapping[uint64])
	both(s, "float32", columnar.Float32, fraction[float32])
	both(s, "float64", columnar.Float64, fraction[float64])
	// Lists with counters of their own, of which one is a column.
	odd := func(entry int) int { return entry % 3 }
	list(s, "Jet_odd", "nJet_odd", columnar.Int32, odd, wrapping[int32])
	list(s, "Muon_pt", "nMuon", columnar.Float32, odd, fraction[float32])
	scalar(s, "nMuon", columnar.Uint32, func(entry int) uint32 { return uint32(odd(entry)) })
	scalar(s, "nCells", columnar.Int32, func(int) int32 { return 5 })
	list(s, "Cells", "nCells_", columnar.Int32, odd, wrapping[int32])
	return s
}

// table writes rows into segments of the given size.
func (s *sample) table(t testing.TB, rows, perSegment int) records.Table {
	table, dir := records.Table{Columns: s.columns, ClusterBytes: 256 << 10}, t.TempDir()
	var row []byte
	for first := 0; first < rows; first += perSegment {
		w, err := records.Create(filepath.Join(dir, fmt.Sprint(first)))
		check(t, err)
		for entry := first; entry < min(rows, first+perSegment); entry++ {
			row = row[:0]
			for _, cell := range s.cells {
				row = cell(row, entry)
			}
			check(t, w.Append(row))
		}
		segment, err := w.Close()
		check(t, err)
		table.Segments = append(table.Segments, segment)
	}
	return table
}

// numbered is a histogram in which each cell holds its own index.
func numbered(name string, axes ...interfaces.Axis) interfaces.HistogramContents {
	h := interfaces.HistogramContents{Name: name, Title: "title", Axes: axes, Entries: 42, SumWX: 12}
	cells := 1
	for _, a := range axes {
		cells *= a.Bins + 2
	}
	for i := range cells {
		h.SumW, h.SumW2 = append(h.SumW, float64(i)), append(h.SumW2, float64(i*i))
	}
	return h
}

func writeFiles(t testing.TB, table records.Table, compression rootwriter.Compression, threads int) (stem string) {
	stem = filepath.Join(t.TempDir(), "sample")
	out, err := os.Create(stem + ".root")
	check(t, err)
	defer out.Close()
	f := rootwriter.Create(out, compression)
	f.PutTree("Events", table, threads)
	x := interfaces.Axis{Label: "x", Bins: 3, High: 3}
	f.PutHistogram(numbered("flat", x))
	f.PutHistogram(numbered("a/b/map", x, interfaces.Axis{Label: "y", Bins: 2, Low: 1, High: 10, Edges: []float64{1, 2, 10}}))
	f.PutText("note", strings.Repeat("μ", 300))
	check(t, f.Close())

	var file bytes.Buffer
	check(t, parquetwriter.Write(&file, table, parquetwriter.Options{Codec: &parquet.Zstd, Metadata: map[string]string{"note": "μ"}, Threads: threads}))
	check(t, os.WriteFile(stem+".parquet", file.Bytes(), 0o666))
	return stem
}

// fewClusters rows make three clusters of the size that the tests use.
const fewClusters = 3000

func TestBytesDependOnTheRowsAlone(t *testing.T) {
	a := writeFiles(t, newSample().table(t, fewClusters, fewClusters), rootwriter.Zstd, 1)
	b := writeFiles(t, newSample().table(t, fewClusters, 701), rootwriter.Zstd, 3)
	for _, ending := range []string{".root", ".parquet"} {
		first, err := os.ReadFile(a + ending)
		check(t, err)
		second, err := os.ReadFile(b + ending)
		check(t, err)
		if !bytes.Equal(first, second) {
			t.Errorf("the %s files differ", ending)
		}
	}
}

func TestPythonReadsBack(t *testing.T) {
	python := os.Getenv("ATHRUN_TEST_PYTHON")
	if python == "" {
		testenv.Missing(t, "needs ATHRUN_TEST_PYTHON, a Python with uproot and pyarrow")
	}
	args := []string{"-B", "testdata/read_back.py"}
	for rows, compression := range map[int]rootwriter.Compression{0: rootwriter.Zstd, 5: rootwriter.None, 999: rootwriter.Zlib, fewClusters: rootwriter.Zstd} {
		args = append(args, writeFiles(t, newSample().table(t, rows, 2500), compression, 2), fmt.Sprint(rows))
	}
	if out, err := exec.Command(python, args...).CombinedOutput(); err != nil || len(out) > 0 {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestROOTReadsBack(t *testing.T) {
	path := writeFiles(t, newSample().table(t, fewClusters, 2500), rootwriter.Zstd, 2) + ".root"
	if out, err := testenv.ROOT(t, "python", "-B", "testdata/read_with_root.py", path, fmt.Sprint(fewClusters)).CombinedOutput(); err != nil || len(out) > 0 {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestGrootReadsBack(t *testing.T) {
	f, err := riofs.Open(writeFiles(t, newSample().table(t, 100, 100), rootwriter.Zlib, 1) + ".root")
	check(t, err)
	defer f.Close()
	h, err := riofs.Get[*rhist.H1D](f, "flat")
	check(t, err)
	if h.Entries() != 42 || h.XBinContent(2) != 2 || h.SumW() != 6 {
		t.Errorf("entries %v, bin 2 %v, sum %v", h.Entries(), h.XBinContent(2), h.SumW())
	}
	tree, err := riofs.Get[rtree.Tree](f, "Events")
	check(t, err)
	var values []int64
	r, err := rtree.NewReader(tree, []rtree.ReadVar{{Name: "Jet_int64", Value: &values}}, rtree.WithRange(98, 99))
	check(t, err)
	defer r.Close()
	check(t, r.Read(func(rtree.RCtx) error { return nil }))
	if len(values) != 2 || values[1] != wrapping[int64](99) {
		t.Errorf("entry 98 has %v", values)
	}
}

func TestDamagedSegmentsAreRefused(t *testing.T) {
	table := newSample().table(t, 3, 3)
	path := table.Segments[0].Path
	good, err := os.ReadFile(path)
	check(t, err)
	for i := range good {
		flipped := bytes.Clone(good)
		flipped[i] ^= 0x40
		for _, bad := range [][]byte{flipped, good[:i]} {
			check(t, os.WriteFile(path, bad, 0o666))
			if err := table.Clusters(func(*records.Cluster) error { return nil }); err == nil || !strings.Contains(err.Error(), path) {
				t.Fatalf("damage at byte %d gave %v", i, err)
			}
		}
	}
}

func BenchmarkJoin(b *testing.B) {
	table := newSample().table(b, 500_000, 100_000)
	table.ClusterBytes = 0
	for b.Loop() {
		writeFiles(b, table, rootwriter.Zstd, 2)
	}
}
