package columnar

import (
	"math"
	"math/big"
	"testing"
)

// extremes are values that only kinds at least as wide can hold.
var extremes = map[Kind][]string{
	Int8: {"-128", "127"}, Int16: {"-32768", "32767"}, Int32: {"-2147483648", "2147483647"},
	Int64: {"-9223372036854775808", "9223372036854775807"},
	Uint8: {"255"}, Uint16: {"65535"}, Uint32: {"4294967295"}, Uint64: {"18446744073709551615"},
	Float32: {"0.5", "-16777215"}, Float64: {"0.5", "-9007199254740991"},
}

func holds(k Kind, text string) bool {
	x, _ := new(big.Rat).SetString(text)
	switch k {
	case Float32:
		_, exact := x.Float32()
		return exact
	case Float64:
		_, exact := x.Float64()
		return exact
	}
	low, high := new(big.Rat), new(big.Rat)
	high.SetString(extremes[k][len(extremes[k])-1])
	if !k.isUnsigned() {
		low.SetString(extremes[k][0])
	}
	return x.IsInt() && x.Cmp(low) >= 0 && x.Cmp(high) <= 0
}

func TestWideningIsExactlyWhatLosesNothing(t *testing.T) {
	for from, values := range extremes {
		for to := range extremes {
			want := true
			for _, text := range values {
				want = want && holds(to, text)
			}
			if got := from.WidensTo(to); got != want {
				t.Errorf("%v to %v: got %v, want %v", Type{Kind: from}, Type{Kind: to}, got, want)
			}
		}
		if from.WidensTo(Bool) || Bool.WidensTo(from) || Invalid.WidensTo(from) {
			t.Errorf("%v mixes with bool or with an unreadable column", Type{Kind: from})
		}
	}
}

func TestRangeNarrows(t *testing.T) {
	for _, c := range []struct {
		Range
		to   Kind
		want bool
	}{
		{Range{-128, 127}, Int8, true}, {Range{-129, 0}, Int8, false}, {Range{0, 128}, Int8, false},
		{Range{0, 255}, Uint8, true}, {Range{-1, 1}, Uint64, false}, {Range{0, 1}, Bool, false},
		{Range{0, 1<<24 + 1}, Float32, false}, {Range{-1 << 50, 1 << 50}, Float64, true},
		{Range{math.MinInt64, 0}, Float64, false},
	} {
		column := Column{Type: Type{Kind: Int64}, Range: &c.Range}
		if got := column.ReadableAs(Type{Kind: c.to}); got != c.want {
			t.Errorf("%v as %v: got %v", c.Range, Type{Kind: c.to}, got)
		}
	}
}
