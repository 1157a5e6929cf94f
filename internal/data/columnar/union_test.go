package columnar

import (
	"math/rand/v2"
	"testing"
)

func unionOf(tables ...[]Column) []Column {
	var u Union
	for _, columns := range tables {
		var index Index
		for _, c := range columns {
			index.Add(c)
		}
		u.Add("file", &index)
	}
	return u.Columns()
}

func TestAUnionHoldsEveryFormInAnyOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	wrappers := []func(Type) Type{ListOf, OptionalOf, func(t Type) Type { return ArrayOf(1+random.IntN(2), t) }, func(t Type) Type { return RecordOf(Field{"a", t}) }}
	joined := 0
	for range 3000 {
		tables := make([][]Column, 2+random.IntN(2))
		for i := range tables {
			typ := Type{Kind: Bool + Kind(random.IntN(int(String)))}
			for random.IntN(4) == 0 {
				typ = wrappers[random.IntN(len(wrappers))](typ)
			}
			tables[i] = []Column{{Name: "x", Type: typ}}
		}
		united := unionOf(tables...)[0]
		tables[0], tables[len(tables)-1] = tables[len(tables)-1], tables[0]
		if swapped := unionOf(tables...)[0]; swapped.Type != united.Type {
			t.Fatalf("%v gives %v, and %v in another order", tables, swapped.Type, united.Type)
		}
		if united.Conflict != "" {
			continue
		}
		joined++
		for _, table := range tables {
			if !table[0].ReadableAs(united.Type) {
				t.Fatalf("%v gives %v", tables, united.Type)
			}
		}
	}
	if joined < 300 {
		t.Errorf("only %d could be joined", joined)
	}
}

func TestCountersOfEitherSignStayNarrow(t *testing.T) {
	table := func(kind Kind) []Column {
		return []Column{{Name: "n", Type: Type{Kind: kind}}, {Name: "x", Type: ListOf(Type{Kind: Float32}), Counter: "n"}}
	}
	if got := unionOf(table(Uint32), table(Int32)); got[0].Type.Kind != Uint32 || got[1].Counter != "n" {
		t.Errorf("got %+v", got)
	}
}
