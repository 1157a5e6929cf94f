package formats

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/records"
)

func randomType(rng *rand.Rand, depth int) columnar.Type {
	if depth == 0 {
		return columnar.Type{Kind: columnar.Bool + columnar.Kind(rng.IntN(int(columnar.String)))}
	}
	elem := randomType(rng, depth-1)
	switch rng.IntN(4) {
	case 0:
		return columnar.ListOf(elem)
	case 1:
		return columnar.ArrayOf(1+rng.IntN(3), elem)
	case 2:
		return columnar.OptionalOf(elem)
	}
	return columnar.RecordOf(columnar.Field{Name: "a", Type: elem}, columnar.Field{Name: "b", Type: randomType(rng, rng.IntN(depth))})
}

func appendRandom(rng *rand.Rand, v *columnar.Vector) {
	switch v.Type.Kind {
	case columnar.String:
		v.AppendString([]byte(strings.Repeat("x", rng.IntN(3)*rng.IntN(200))))
	case columnar.List:
		for range rng.IntN(4) {
			appendRandom(rng, v.Elem())
		}
		v.EndList()
	case columnar.Array:
		for range v.Type.Len() {
			appendRandom(rng, v.Elem())
		}
	case columnar.Record:
		appendRandom(rng, v.Children[0])
		appendRandom(rng, v.Children[1])
	case columnar.Optional:
		if rng.IntN(4) == 0 {
			v.AppendMissing(1)
		} else {
			appendRandom(rng, v.Elem())
		}
	case columnar.Bool:
		columnar.Extend[bool](v, 1)[0] = rng.IntN(2) == 0
	default:
		columnar.Append(v, []int64{int64(rng.Uint64())})
	}
}

// leafValue is what a column for one leaf has of a Value of type t.
func leafValue(t columnar.Type, value any, fields []int) any {
	parts, isNested := value.([]any)
	switch t = t.Required(); {
	case !isNested:
		return value
	case t.Kind == columnar.Record:
		return leafValue(t.Fields()[fields[0]].Type, parts[fields[0]], fields[1:])
	}
	picked := make([]any, len(parts))
	for i, part := range parts {
		picked[i] = leafValue(t.Elem(), part, fields)
	}
	return picked
}

func TestAnyTreeSurvivesParquet(t *testing.T) {
	const entries = 40
	rng := rand.New(rand.NewPCG(1, 2))
	var columns []records.Column
	var vectors []*columnar.Vector
	for i := range 300 {
		v := columnar.NewVector(randomType(rng, i%7))
		for range entries {
			appendRandom(rng, v)
		}
		columns, vectors = append(columns, records.Column{Name: "c" + strconv.Itoa(i), Type: v.Type}), append(vectors, v)
	}
	table := openTable(t, writeVectors(t, "trees.parquet", "", columns, vectors))
	for i, c := range columns {
		for _, leaf := range c.Type.Leaves() {
			first := rng.IntN(entries)
			got, err := read(table, table.Find(c.Name+leaf.Suffix), int64(first), 1+rng.Int64N(9))
			if err != nil || got.Check(entries-first) != nil {
				t.Fatalf("%v: %v", c.Type, err)
			}
			for entry := first; entry < entries; entry++ {
				if got, want := fmt.Sprint(got.Value(entry-first)), fmt.Sprint(leafValue(c.Type, vectors[i].Value(entry), leaf.Fields)); got != want {
					t.Fatalf("entry %d of %s in %v is %s, want %s", entry, leaf.Suffix, c.Type, got, want)
				}
			}
		}
	}
}

// Its pages end within the row, and its buffers are let go of on the way.
func TestLargeEventSurvivesParquet(t *testing.T) {
	v := columnar.NewVector(columnar.ListOf(columnar.OptionalOf(columnar.Type{Kind: columnar.Float64})))
	for _, length := range []int{2, columnar.LargeBytes/8 + 1, 1} {
		values := columnar.Extend[float64](v, length)
		for i := range values {
			values[i] = float64(i)
		}
		v.Elem().AppendMissing(1)
		v.EndList()
	}
	table := openTable(t, writeVectors(t, "large.parquet", "", []records.Column{{Name: "x", Type: v.Type}}, []*columnar.Vector{v}))
	got := mustRead(t, table, "x")
	if fmt.Sprint(got.Offsets, got.Elem().Nulls) != fmt.Sprint(v.Offsets, v.Elem().Nulls) {
		t.Fatalf("got the offsets %v and the nulls %v", got.Offsets, got.Elem().Nulls)
	}
	for i, x := range columnar.Values[float64](got) {
		if want := columnar.Values[float64](v)[i]; math.Float64bits(x) != math.Float64bits(want) {
			t.Fatalf("value %d is %v, want %v", i, x, want)
		}
	}
}

func TestParquetThatIsNestedTooDeep(t *testing.T) {
	for depth, want := range map[int]string{columnar.MaxDepth: "", columnar.MaxDepth + 1: "nested more than", 100: "nested more than"} {
		v := columnar.NewVector(columnar.Type{Kind: columnar.Int8})
		for range depth {
			v = columnar.NewVector(columnar.ListOf(v.Type))
		}
		v.EndList()
		got := ""
		table, err := openBytes(content(t, writeVectors(t, "deep.parquet", "", []records.Column{{Name: "x", Type: v.Type}}, []*columnar.Vector{v})))
		if err != nil {
			got = err.Error()
		} else {
			got = table.Columns()[0].Problem
		}
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("at a depth of %d: got %q, want %q", depth, got, want)
		}
	}
}
