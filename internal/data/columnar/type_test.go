package columnar

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

var (
	integer = Type{Kind: Int16}
	float   = Type{Kind: Float64}
)

func TestLimitsOfATypeTakeNoTimeToCheck(t *testing.T) {
	wide, deep := integer, integer
	for range MaxDepth {
		wide, deep = RecordOf(Field{"a", wide}, Field{"b", wide}), ListOf(deep)
	}
	if err := deep.Check(); err != nil {
		t.Error(err)
	}
	for i, c := range []struct {
		Type
		want string
	}{
		{wide, "more than 16384 fields"},
		{OptionalOf(deep), "more than 32 deep"},
		{ListOf(ArrayOf(1<<40, ArrayOf(1<<40, float))), "limit of 256 MiB"},
		{ArrayOf(0, float), "holds no data"},
		{ListOf(RecordOf()), "holds no data"},
	} {
		var index Index
		index.Add(Column{Type: c.Type})
		if got := index.Columns()[0]; got.Type.Kind != Invalid || !strings.Contains(got.Problem, c.want) {
			t.Errorf("type %d has the problem %q, want %q", i, got.Problem, c.want)
		}
	}
}

func TestConversion(t *testing.T) {
	pair := func(x Type) Type { return RecordOf(Field{"x", x}, Field{"s", Type{Kind: String}}) }
	from := NewVector(ListOf(pair(OptionalOf(integer))))
	for _, word := range []string{"skipped", "a", "b"} {
		x, s := from.Elem().Children[0], from.Elem().Children[1]
		Append(x, []int16{int16(len(word))})
		x.AppendMissing(1)
		s.AppendString([]byte(word))
		s.AppendMissing(1)
		from.EndList()
	}
	for to, want := range map[Type]string{
		from.Type: "[[1 b] [<nil> ]]",
		OptionalOf(ArrayOf(2, pair(OptionalOf(float)))): "[[1 b] [<nil> ]]",
		ListOf(pair(float)):                             "[[1 b] [NaN ]]",
		ListOf(pair(integer)):                           "no room",
		ArrayOf(3, pair(float)):                         "no room",
		ListOf(float):                                   "another type",
		ListOf(pair(Type{Kind: Int8})):                  "another type",
		ListOf(pair(integer.WithMeaning("date"))):       "another type",
	} {
		var got string
		switch v := NewVector(to); {
		case !Column{Type: from.Type}.ReadableAs(to):
			got = "another type"
		case !v.AppendConverted(from, 1, 3):
			got = "no room"
		case v.Check(2) == nil:
			got = fmt.Sprint(v.Value(1))
		}
		if got != want {
			t.Errorf("as %v: got %s, want %s", to, got, want)
		}
	}
}

func FuzzTypeInJSON(f *testing.F) {
	f.Add(`"[]float32"`)
	f.Add(`{"kind":"array","length":2,"of":[{"kind":"record","of":[{"name":"x","kind":"optional","of":[{"kind":"string","meaning":"m"}]}]}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		var first, second Type
		if json.Unmarshal([]byte(text), &first) != nil {
			return
		}
		again, err := json.Marshal(first)
		if err != nil || json.Unmarshal(again, &second) != nil || first != second {
			t.Errorf("%v is written as %s, %v", first, again, err)
		}
	})
}
