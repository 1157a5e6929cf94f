package rntuple

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/formats"
	"github.com/athrun/athrun/internal/data/records"
	"github.com/athrun/athrun/internal/testenv"
)

// A sample is what a stream would have.
type sample struct {
	columns []records.Column
	vectors []*columnar.Vector
}

func (s *sample) add(name, counter string, v *columnar.Vector) {
	s.columns = append(s.columns, records.Column{Name: name, Type: v.Type, Counter: counter})
	s.vectors = append(s.vectors, v)
}

func everyType(t *testing.T) *sample {
	table := open(t, typesFile, "")
	vectors, err := read(table, 0, 300, 300)
	check(t, err)
	s := new(sample)
	for _, c := range table.Columns() {
		if c.Problem == "" {
			s.add(c.Name, c.Counter, vectors[c.Name])
		}
	}
	return s
}

type writing struct {
	compression                        string
	threads, segmentRows, clusterBytes int
}

func (s *sample) tryWrite(t *testing.T, how writing) (string, error) {
	table, folder := records.Table{Columns: s.columns, ClusterBytes: how.clusterBytes}, t.TempDir()
	for first, rows := 0, s.vectors[0].Len(); first < rows; first += how.segmentRows {
		w, err := records.CreateUnnamed(folder)
		check(t, err)
		var row []byte
		for i := first; i < min(first+how.segmentRows, rows); i++ {
			row = row[:0]
			for _, v := range s.vectors {
				row = records.AppendEntries(row, v, i, i+1)
			}
			check(t, w.Append(row))
		}
		segment, err := w.Close()
		check(t, err)
		defer segment.Release()
		table.Segments = append(table.Segments, segment)
	}
	file, err := os.Create(filepath.Join(folder, "skim.root"))
	check(t, err)
	defer file.Close()
	writer, err := formats.WriterFor(file.Name(), "RNTuple", "Events")
	check(t, err)
	return file.Name(), writer.Write(file, table, formats.WriteOptions{Tree: "Events", Compression: how.compression, Threads: how.threads})
}

func (s *sample) write(t *testing.T, how writing) string {
	path, err := s.tryWrite(t, how)
	check(t, err)
	return path
}

func content(t testing.TB, path string) []byte {
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

func TestWrittenFilesReadBack(t *testing.T) {
	s := everyType(t)
	for _, compression := range formats.Compressions {
		path := s.write(t, writing{compression, 1, 300, 40_000})
		table := open(t, path, "")
		checkRules(t, table, typesColumns)
		for _, c := range s.columns {
			if got := table.Columns()[table.Find(c.Name)].Type; got != c.Type {
				t.Errorf("%s was %v and is %v", c.Name, c.Type, got)
			}
		}
		if other := s.write(t, writing{compression, 5, 7, 40_000}); !bytes.Equal(content(t, path), content(t, other)) {
			t.Errorf("with %s, the bytes depend on the threads or the segments", compression)
		}
	}
}

func numbers[T columnar.Element](kind columnar.Kind, values ...T) *columnar.Vector {
	v := columnar.NewVector(columnar.Type{Kind: kind})
	copy(columnar.Extend[T](v, len(values)), values)
	return v
}

func lists(lengths ...int) *columnar.Vector {
	v := columnar.NewVector(columnar.FlatOf(columnar.Int32, true))
	for _, n := range lengths {
		for i, out := 0, columnar.Extend[int32](v, n); i < n; i++ {
			out[i] = int32(i*i - n)
		}
		v.EndList()
	}
	return v
}

// awkward has names that cannot be a field's, and records within other types.
func awkward() *sample {
	s := new(sample)
	for _, name := range []string{"a", "a.b", "a:b", "c..d", "e.f.g", "e.h", "fVtx[3]", "größe"} {
		s.add(name, "", numbers(columnar.Int16, int16(len(s.columns)), -1))
	}
	point := columnar.RecordOf(columnar.Field{Name: "x", Type: columnar.Type{Kind: columnar.Int8}}, columnar.Field{Name: "tag", Type: columnar.Type{Kind: columnar.String}})
	points := columnar.NewVector(columnar.ArrayOf(1, point))
	for i, tag := range []string{"one", ""} {
		columnar.Extend[int8](points.Elem().Children[0], 1)[0] = int8(-i)
		points.Elem().Children[1].AppendString([]byte(tag))
	}
	s.add("points", "", points)
	return s
}

func TestAwkwardNamesAndRecords(t *testing.T) {
	vectors, err := read(open(t, awkward().write(t, writing{"zstd", 1, 9, 0}), ""), 0, 2, 2)
	check(t, err)
	got := map[string]any{}
	for name, v := range vectors {
		got[name] = v.Value(0)
	}
	want := map[string]any{
		"a": int16(0), "a:b_": int16(1), "a:b": int16(2), "c::d": int16(3), "e.f.g": int16(4), "e.h": int16(5), "fVtx[3]": int16(6), "größe": int16(7),
		"points.x": []any{int8(0)}, "points.tag": []any{"one"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

// large has several pages of values and of offsets in a cluster.
func large() *sample {
	lengths := make([]int, 140_000)
	for i := range lengths {
		lengths[i] = i % 3
	}
	lengths[5] = 200_000
	s := new(sample)
	s.add("Jet_a", "nJet", lists(lengths...))
	s.add("Jet_b", "nJet", s.vectors[0])
	return s
}

func TestLargePagesAreSplitAndEqualOnesStoredOnce(t *testing.T) {
	s := large()
	path := s.write(t, writing{"none", 2, 1 << 20, 0})
	if size, one := len(content(t, path)), 8*s.vectors[0].Len()+4*s.vectors[0].NumValues(); size > one+10_000 {
		t.Errorf("two equal columns of %d bytes take %d", one, size)
	}
	for _, path := range []string{path, s.write(t, writing{"zstd", 2, 1 << 20, 0})} {
		vectors, err := read(open(t, path, ""), 0, 140_000, 2048)
		check(t, err)
		for name, v := range vectors {
			if !reflect.DeepEqual(v.Offsets, s.vectors[0].Offsets) || !reflect.DeepEqual(columnar.Values[int32](v), columnar.Values[int32](s.vectors[0])) {
				t.Errorf("%s differs", name)
			}
		}
	}
}

func TestMembersOfACollectionMustAgree(t *testing.T) {
	s := new(sample)
	s.add("Jet.a", "nJet", lists(1, 2))
	s.add("Jet.b", "nJet", lists(1, 3))
	if _, err := s.tryWrite(t, writing{"zstd", 1, 9, 0}); err == nil || !strings.Contains(err.Error(), "in row 1, Jet.b has 3 values and Jet.a has 2") {
		t.Errorf("got %v", err)
	}
}

func TestUprootReadsBack(t *testing.T) {
	s := everyType(t)
	none := new(sample)
	none.add("Jet.pt", "nJet", lists())
	leaves := compareWithUproot(t, s.write(t, writing{"zstd", 2, 300, 40_000}), s.write(t, writing{"zlib", 2, 300, 0}), s.write(t, writing{"none", 2, 300, 0}),
		awkward().write(t, writing{"zstd", 1, 9, 0}), none.write(t, writing{"zstd", 1, 9, 0}))
	if want := 3*typesColumns + 10 + 1; leaves != want {
		t.Errorf("uproot read %d columns, want %d", leaves, want)
	}
}

// ROOT reads each entry and writes it anew, and hadd joins that to the original page by page.
func TestROOTReadsBack(t *testing.T) {
	s, folder := everyType(t), t.TempDir()
	compressed, plain := s.write(t, writing{"zstd", 2, 300, 40_000}), s.write(t, writing{"none", 2, 300, 0})
	copies := map[string]string{compressed: filepath.Join(folder, "a.root"), plain: filepath.Join(folder, "b.root")}
	var arguments []string
	for from, to := range copies {
		arguments = append(arguments, `"`+from+`"`, `"`+to+`"`)
	}
	macro := "testdata/rewrite.C({" + strings.Join(arguments, ",") + "})"
	if out, err := testenv.ROOT(t, "root", "-l", "-b", "-q", macro).CombinedOutput(); err != nil || bytes.Contains(out, []byte(" in <")) {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, path := range copies {
		checkRules(t, open(t, path, ""), typesColumns)
	}

	joined := filepath.Join(folder, "joined.root")
	if out, err := testenv.ROOT(t, "hadd", joined, compressed, compressed).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	vectors, err := read(open(t, joined, ""), 0, 600, 600)
	check(t, err)
	for name, v := range vectors {
		if got := v.Value(300 + 131); !reflect.DeepEqual(got, rule(name, 131)) {
			t.Errorf("after hadd, %s has %v", name, got)
		}
	}
}
