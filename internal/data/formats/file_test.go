package formats

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"go-hep.org/x/hep/groot"
	"go-hep.org/x/hep/groot/rtree"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/storage"
	"github.com/athrun/athrun/internal/testenv"
)

type memoryFile struct{ *bytes.Reader }

func (memoryFile) Close() error { return nil }

func openBytes(data []byte) (columnar.Table, error) {
	f := &File{File: memoryFile{bytes.NewReader(data)}}
	if err := f.open(""); err != nil {
		return nil, err
	}
	return f.Table("")
}

func openTable(t *testing.T, path string) columnar.Table {
	t.Helper()
	f, err := Open(t.Context(), path, storage.DefaultOptions)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { f.Close() })
	table, err := f.Table("")
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func fixture(t testing.TB, name string) string { return testenv.Root(t, "testdata", "input", name) }

// read decodes a column from entry first to the end, step entries at a time.
func read(table columnar.Table, column int, first, step int64) (*columnar.Vector, error) {
	decoders, err := table.Decoders([]int{column}, first)
	if err != nil {
		return nil, err
	}
	defer decoders[0].Close()
	v := columnar.NewVector(table.Columns()[column].Type)
	for ; first < table.Entries() && err == nil; first += step {
		err = decoders[0].Decode(int(min(step, table.Entries()-first)), []*columnar.Vector{v})
	}
	return v, err
}

func mustRead(t *testing.T, table columnar.Table, name string) *columnar.Vector {
	t.Helper()
	column := table.Find(name)
	if column < 0 {
		t.Fatalf("there is no column %s", name)
	}
	v, err := read(table, column, 0, 777)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func floats(v *columnar.Vector) (all []float64) {
	if v.Children != nil {
		for _, child := range v.Children {
			all = append(all, floats(child)...)
		}
		return all
	}
	if v.Type.Innermost().Kind == columnar.Bool {
		for _, b := range columnar.Values[bool](v) {
			all = append(all, map[bool]float64{true: 1}[b])
		}
		return all
	}
	for _, x := range v.Slice().Seq2() {
		all = append(all, x.Convert(reflect.TypeFor[float64]()).Float())
	}
	return all
}

// checkRule compares a column with the rule in testdata/input/make.py.
func checkRule(c columnar.Column, v *columnar.Vector, first int) error {
	const entries = 300
	object, name, _ := strings.Cut(c.Name, ".")
	if name == "" {
		name = object
	}
	kind, shape, _ := strings.Cut(name, "_")
	wantType := kind
	if shape != "" || object == "object" {
		wantType = "[]" + kind
	}
	if c.Type.WithoutOptionals().String() != wantType {
		return fmt.Errorf("got type %v", c.Type)
	}
	got := floats(v)
	if kind == "uint64" { // too large to compare as floats
		for i, x := range columnar.Values[uint64](v) {
			got[i] = float64(math.MaxUint64 - x)
		}
	}
	var want []float64
	offsets := []int{0}
	for i := first; i < entries; i++ {
		length := 1
		if shape == "three" {
			length = 3
		} else if c.Type.Required().Kind == columnar.List {
			length = i % 4
		}
		for j := range length {
			n := float64((7*i + 3*j) % 101)
			switch {
			case kind == "uint64":
			case kind == "bool":
				n = math.Mod(n, 2)
			case kind[0] == 'f':
				n = n/4 - 12
			case kind[0] == 'u':
				n = math.Ldexp(1, 8*c.Type.Innermost().Kind.Size()) - 1 - n
			default:
				n -= 50
			}
			want = append(want, n)
		}
		offsets = append(offsets, len(want))
	}
	if !slices.Equal(got, want) || c.Type.Required().Kind == columnar.List && !slices.Equal(v.Required().Offsets, offsets) {
		return fmt.Errorf("got %d values that break the rule; want %d", len(got), len(want))
	}
	return nil
}

func TestFixtures(t *testing.T) {
	for name, columns := range map[string]int{
		"types.root": 33, "no_offsets.root": 6, "plain.root": 6, "zlib.root": 6, "lzma.root": 6, "lz4.root": 6, "zstd.root": 6,
		"types.parquet": 27, "version2.parquet": 6, "zstd.parquet": 6, "gzip.parquet": 6, "brotli.parquet": 6, "lz4.parquet": 6,
	} {
		table := openTable(t, fixture(t, name))
		if len(table.Columns()) != columns {
			t.Errorf("%s has %d columns, want %d", name, len(table.Columns()), columns)
		}
		for i, c := range table.Columns() {
			if c.Problem != "" {
				t.Fatalf("%s: %+v", name, c)
			}
			if strings.HasPrefix(c.Name, "bad_") || c.Name == "n" {
				continue // they do not follow the rule
			}
			for _, r := range []struct{ first, step int64 }{{0, 300}, {0, 1}, {1, 7}, {70, 100}, {169, 2}, {170, 64}, {299, 1}} {
				v, err := read(table, i, r.first, r.step)
				if err == nil {
					err = checkRule(c, v, int(r.first))
				}
				if err != nil {
					t.Errorf("%s: %s from entry %d in steps of %d: %v", name, c.Name, r.first, r.step, err)
				}
			}
		}
	}
}

func TestParquetTrees(t *testing.T) {
	nulls, types := openTable(t, fixture(t, "nulls.parquet")), openTable(t, fixture(t, "types.parquet"))
	for _, c := range []struct {
		table      columnar.Table
		name, want string
	}{
		{nulls, "flat", "*float64 1 <nil> 3"},
		{nulls, "list", "*[]*float64 [1] [] <nil>"},
		{nulls, "element", "*[]*float64 [1 <nil>] [] []"},
		{types, "bad_text", "*string text text text"},
		{types, "bad_nested", "*[]*[]*float64 [[1]] [[1]] [[1]]"},
		{types, "bad_time", "*int64 0 0 0"},
	} {
		v := mustRead(t, c.table, c.name)
		if got := fmt.Sprintln(v.Type, v.Value(0), v.Value(1), v.Value(2)); got != c.want+"\n" {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestPublicFiles(t *testing.T) {
	data, err := os.ReadFile(testenv.Shared(t, "data", "expected.json"))
	if err != nil {
		t.Fatal(err)
	}
	var expected map[string]struct {
		Entries int64
		Sums    map[string]struct {
			N   int
			Sum float64
		}
	}
	if err := json.Unmarshal(data, &expected); err != nil {
		t.Fatal(err)
	}
	for name, want := range expected {
		t.Run(name, func(t *testing.T) {
			path := testenv.Shared(t, "data", name)
			table := openTable(t, path)
			if table.Entries() != want.Entries {
				t.Errorf("got %d entries, want %d", table.Entries(), want.Entries)
			}
			for column, want := range want.Sums {
				values := floats(mustRead(t, table, column))
				if got := sum(values); len(values) != want.N || math.Abs(got-want.Sum) > 1e-9*math.Abs(want.Sum) {
					t.Errorf("%s: got %d values that sum to %v, want %+v", column, len(values), got, want)
				}
			}
			for i, c := range table.Columns() {
				if c.Problem == "" {
					if _, err := read(table, i, 0, 4096); err != nil {
						t.Error(err)
					}
				}
			}
		})
	}
}

func sum(values []float64) (total float64) {
	for _, x := range values {
		total += x
	}
	return total
}

// This branch has baskets on disk and then one in the tree's record.
func TestLHEPdfWeight(t *testing.T) {
	v := mustRead(t, openTable(t, testenv.Shared(t, "data", "nanoAOD_2015_CMS_Open_Data_ttbar.root")), "LHEPdfWeight")
	values := floats(v)
	if len(values) != 20400 || math.Abs(sum(values)-20399.31078338623) > 1e-8 ||
		values[v.Offsets[152]] != 0.960113525390625 || values[v.Offsets[153]] != 0.926727294921875 {
		t.Errorf("got %d values that sum to %v", len(values), sum(values))
	}
}

func TestAgreesWithGroot(t *testing.T) {
	path := testenv.Shared(t, "data", "uproot-HZZ-zlib.root")
	f, err := groot.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	object, err := f.Get("events")
	if err != nil {
		t.Fatal(err)
	}
	vars := rtree.NewReadVars(object.(rtree.Tree))
	r, err := rtree.NewReader(object.(rtree.Tree), vars)
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	want := make([][]float64, len(vars))
	var add func(int, reflect.Value)
	add = func(i int, v reflect.Value) {
		switch v.Kind() {
		case reflect.Slice:
			for j := range v.Len() {
				add(i, v.Index(j))
			}
		case reflect.Bool:
			want[i] = append(want[i], map[bool]float64{true: 1}[v.Bool()])
		default:
			want[i] = append(want[i], v.Convert(reflect.TypeFor[float64]()).Float())
		}
	}
	if err := r.Read(func(rtree.RCtx) error {
		for i, v := range vars {
			add(i, reflect.ValueOf(v.Value).Elem())
		}
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	table := openTable(t, path)
	for i, v := range vars {
		if !slices.Equal(floats(mustRead(t, table, v.Name)), want[i]) {
			t.Errorf("%s differs", v.Name)
		}
	}
}

func TestOtherFilesAreNamed(t *testing.T) {
	for content, want := range map[string]string{
		"":                        "the file is empty",
		"root\x00\x00":            "ROOT file is truncated",
		"PAR1....":                "Parquet file is truncated",
		"PK\x03\x04":              "spreadsheet",
		"\x7fELF\x00\x00":         "not a ROOT, Parquet or CSV file",
		"version https://git-lfs": "Git LFS pointer",
	} {
		if _, err := openBytes([]byte(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
	}
}
