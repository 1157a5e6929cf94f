package exact

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
)

// anyFloats gives finite numbers that are hard to add: of every size, and cancelling each other.
func anyFloats(rng *rand.Rand) []float64 {
	values := make([]float64, 0, 40)
	scale := rng.IntN(2100) - 1090
	for range rng.IntN(cap(values)) {
		x := math.Float64frombits(rng.Uint64())
		switch kind := rng.IntN(8); {
		case kind == 0 && len(values) > 0:
			x = -values[rng.IntN(len(values))]
		case kind == 1:
			x = math.Ldexp(1, scale-53*rng.IntN(3)) // ties in the rounding
		case kind > 2 || scale%2 == 0:
			x = math.Ldexp(rng.NormFloat64(), scale-rng.IntN(70))
		}
		if math.Abs(x) <= math.MaxFloat64 {
			values = append(values, x)
		}
	}
	return values
}

func trials(n int) int {
	if testing.Short() {
		return n / 10
	}
	return n
}

func exactSum(values ...float64) float64 {
	total := new(big.Float).SetPrec(2300)
	for _, x := range values {
		total.Add(total, big.NewFloat(x))
	}
	rounded, _ := total.Float64()
	return rounded
}

func sumOf(values ...float64) *Sum {
	s := new(Sum)
	for _, x := range values {
		s.Add(x)
	}
	return s
}

func sumText(t testing.TB, s *Sum) string {
	t.Helper()
	text, err := s.MarshalText()
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func savedAndRead(t testing.TB, s *Sum) *Sum {
	t.Helper()
	read := sumOf(123) // which must be forgotten
	if err := read.UnmarshalText([]byte(sumText(t, s))); err != nil {
		t.Fatal(err)
	}
	return read
}

func TestSumIsExactInAnyOrderAndGrouping(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range trials(2000) {
		values := anyFloats(rng)
		whole := sumOf(values...)
		if got, want := whole.Value(), exactSum(values...); math.Float64bits(got) != math.Float64bits(want) {
			t.Fatalf("the sum of %x is %x, want %x", values, got, want)
		}
		rng.Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
		merged := new(Sum)
		for part := range slices.Chunk(values, 1+rng.IntN(9)) {
			switch rng.IntN(4) {
			case 0:
				merged = savedAndRead(t, merged)
			case 1:
				merged.load = maxLoad - 1 // as after 2^29 additions, so that the carries are propagated
			}
			merged.Add(part[0])
			merged.Merge(sumOf(part[1:]...))
		}
		if got, want := sumText(t, merged), sumText(t, whole); got != want {
			t.Fatalf("the sum of %x is %s in parts and %s as a whole", values, got, want)
		}
	}
}

// Each doubling loads the limbs as much as all the additions before it.
func TestSumOfVeryManyDoesNotOverflow(t *testing.T) {
	const x = -(1<<53 - 1)
	s := sumOf(x)
	for i := 1; i <= 120; i++ {
		if s.Merge(s); s.Value() != math.Ldexp(x, i) {
			t.Fatalf("2^%d additions give %x", i, s.Value())
		}
	}
}

func TestSumOfSpecialValues(t *testing.T) {
	inf, otherNaN := math.Inf(1), math.Float64frombits(0xfff8000000000123)
	for _, c := range []struct {
		values []float64
		want   float64
	}{
		{nil, 0},
		{[]float64{math.Copysign(0, -1)}, 0},
		{[]float64{1, inf}, inf},
		{[]float64{-inf, 1, -inf}, -inf},
		{[]float64{inf, -inf}, math.NaN()},
		{[]float64{otherNaN, 1, math.NaN()}, math.NaN()},
		{[]float64{math.MaxFloat64, math.MaxFloat64}, inf},
		{[]float64{math.MaxFloat64, math.MaxFloat64, -math.MaxFloat64}, math.MaxFloat64},
		{[]float64{1e300, math.SmallestNonzeroFloat64, -1e300}, math.SmallestNonzeroFloat64},
	} {
		for _, s := range []*Sum{sumOf(c.values...), savedAndRead(t, sumOf(c.values...))} {
			if got := s.Value(); math.Float64bits(got) != math.Float64bits(c.want) {
				t.Errorf("the sum of %v is %v (%#x), want %v", c.values, got, math.Float64bits(got), c.want)
			}
		}
	}
}

func TestSumRefusesOtherText(t *testing.T) {
	for _, text := range []string{"", "1.5", "0x1", "0x1p", "0x1p-1075", "0x1p1152", "0x1p99999999999", "0x1.8p0", "inf"} {
		if err := new(Sum).UnmarshalText([]byte(text)); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}

func FuzzSumText(f *testing.F) {
	for _, text := range []string{"0", "NaN", "-0x3p-2", "0x1p-1074", "0xffffffffffffffffffp900"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var s Sum
		if s.UnmarshalText([]byte(text)) == nil && sumText(t, savedAndRead(t, &s)) != sumText(t, &s) {
			t.Errorf("%q changes when it is saved again", text)
		}
	})
}

func TestTextIsThatOfABigInteger(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range trials(2000) {
		values, total := anyFloats(rng), new(big.Rat)
		for _, x := range values {
			total.Add(total, new(big.Rat).SetFloat64(x))
		}
		want := "0"
		if n := total.Num(); n.Sign() != 0 {
			zeros := n.TrailingZeroBits()
			want = fmt.Sprintf("%#xp%d", new(big.Int).Rsh(n, zeros), int(zeros)-int(total.Denom().TrailingZeroBits()))
		}
		if got := sumText(t, sumOf(values...)); got != want {
			t.Fatalf("the sum of %x is %s, want %s", values, got, want)
		}
	}
}
