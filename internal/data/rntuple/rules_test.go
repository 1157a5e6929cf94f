package rntuple

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/formats"
	"github.com/athrun/athrun/internal/data/storage"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, path, name string) columnar.Table {
	t.Helper()
	f, err := formats.Open(t.Context(), path, storage.DefaultOptions)
	check(t, err)
	t.Cleanup(func() { f.Close() })
	table, err := f.Table(name)
	check(t, err)
	return table
}

// read decodes the readable columns together as a job does, step entries at a time, and gives them by name.
func read(table columnar.Table, first, end, step int64) (map[string]*columnar.Vector, error) {
	var columns []int
	var vectors []*columnar.Vector
	byName := map[string]*columnar.Vector{}
	for i, c := range table.Columns() {
		if c.Problem == "" {
			byName[c.Name] = columnar.NewVector(c.Type)
			columns, vectors = append(columns, i), append(vectors, byName[c.Name])
		}
	}
	decoders, err := table.Decoders(columns, first)
	if err != nil {
		return nil, err
	}
	for _, d := range decoders {
		defer d.Close()
	}
	for at := first; at < end; at += step {
		var errs [2]error
		var halves sync.WaitGroup
		for half := range errs {
			halves.Go(func() {
				for i := half; i < len(decoders) && errs[half] == nil; i += 2 {
					errs[half] = decoders[i].Decode(int(min(step, end-at)), vectors)
				}
			})
		}
		halves.Wait()
		for _, err := range errs {
			if err != nil {
				return nil, err
			}
		}
	}
	for name, v := range byName {
		if err := v.Check(int(end - first)); err != nil {
			panic(fmt.Sprintf("%s: %v", name, err)) // whatever the file has
		}
	}
	return byName, nil
}

// The rest of this file is the rules of testdata/make.C.

func number(i, j int) int32 { return int32((7*i+3*j)%101 - 50) }

func sized[T columnar.Number](i int) T {
	return T(int64(number(i, 0)) * (0x0102030405060708 >> (64 - 8*reflect.TypeFor[T]().Size())))
}

func text(i, j int) string {
	s := strings.Repeat("x", i%3) + strings.Repeat("é", j%2)
	if i%5 != 0 {
		s += strconv.Itoa(int(number(i, j)))
	}
	return s
}

func list[T any](n int, element func(j int) T) []any {
	all := []any{}
	for j := range n {
		all = append(all, element(j))
	}
	return all
}

func floats(i int) []any {
	n := i % 4
	if i == 77 {
		n = 700
	}
	return list(n, func(j int) float32 { return float32(number(i, j)) / 4 })
}

func when(present bool, value any) any {
	if present {
		return value
	}
	return nil
}

func matrix(element func(j int) int32) []any {
	return list(2, func(row int) []any { return list(3, func(j int) int16 { return int16(element(3*row + j)) }) })
}

// rule gives entry i of a column. What follows an underscore in its name is only the way of storing it.
func rule(name string, i int) any {
	const firstLate = 130
	name, late := strings.CutPrefix(name, "late_")
	if late && i < firstLate {
		zeros := map[string]any{"float32": float32(0), "bool": false, "text": "", "list": []any{}, "matrix": matrix(func(int) int32 { return 0 })}
		return zeros[name]
	}
	n := number(i, 0)
	switch name, _, _ = strings.Cut(name, "_"); name {
	case "bool":
		return n%2 != 0
	case "char":
		return int8(n + 50)
	case "int8":
		return int8(n)
	case "uint8", "byte":
		return uint8(n)
	case "int16":
		return sized[int16](i)
	case "uint16":
		return sized[uint16](i)
	case "int32":
		return sized[int32](i)
	case "uint32":
		return sized[uint32](i)
	case "int64":
		return sized[int64](i)
	case "uint64":
		return sized[uint64](i)
	case "float32":
		return float32(n) / 4
	case "float64":
		return float64(n) / 4
	case "list":
		return floats(i)
	case "text":
		return text(i, 0)
	case "lists":
		return list(i%3, func(int) []any { return floats(i) })
	case "matrix":
		return matrix(func(j int) int32 { return number(i, j) })
	case "bits":
		return list(70, func(j int) bool { return j == i%70 })
	case "maybe":
		return when(i%5 >= 2, n)
	case "pointer":
		return when(i%5 >= 2 && i%2 == 1, n)
	case "either.0":
		return when(i%4 >= 2, n)
	case "either.1":
		return when(i%4 == 0, text(i, 0))
	case "either.2":
		return when(i%4 == 1, floats(i))
	case "map.0":
		return []any{text(i, 0)}
	case "map.1":
		return []any{n}
	case "hits.id":
		return list(i%3, func(j int) int32 { return number(i, j) })
	case "hits.Base::x":
		return list(i%3, func(j int) float32 { return float32(j) })
	case "hits.x", "Hit":
		return list(i%3, func(j int) float32 { return float32(-j - 1) })
	case "hits.tags":
		return list(i%3, func(j int) []any { return list(j+1, func(k int) string { return text(i, k) }) })
	case "nothings":
		return uint32(i % 3)
	case "nHit":
		return uint64(i % 3)
	case "colour":
		return int16(n)
	}
	return "no rule"
}

func checkRules(t *testing.T, table columnar.Table, columns int) {
	t.Helper()
	if table.Entries() != 300 {
		t.Fatalf("got %d entries", table.Entries())
	}
	// Clusters start at 1, 100 and 170, and a group at 100.
	for _, r := range []struct{ first, step int64 }{{0, 300}, {0, 1}, {1, 7}, {78, 100}, {100, 64}, {129, 2}, {131, 50}, {299, 1}} {
		vectors, err := read(table, r.first, 300, r.step)
		check(t, err)
		if len(vectors) != columns {
			t.Fatalf("%d columns can be read, want %d", len(vectors), columns)
		}
		for name, v := range vectors {
			for i := range v.Len() {
				if got, want := v.Value(i), rule(name, int(r.first)+i); !reflect.DeepEqual(got, want) {
					t.Errorf("from entry %d in steps of %d, entry %d of %s is %#v, want %#v", r.first, r.step, int(r.first)+i, name, got, want)
					break
				}
			}
		}
	}
}
