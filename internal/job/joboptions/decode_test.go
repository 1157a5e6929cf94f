package joboptions

import (
	"fmt"
	"math"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

type cut struct {
	Min, Max float64
	Tags     []string
}

func decodeText[T any](text string, into T) (T, error) {
	v, err := parseYAMLValue(text, Origin{File: "test"})
	if err == nil {
		err = v.Decode(reflect.ValueOf(&into).Elem())
	}
	return into, err
}

func decodes[T any](t *testing.T, text string, want T) {
	t.Helper()
	if got, err := decodeText(text, *new(T)); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%s as %T = %v, %v; want %v", text, want, got, err, want)
	}
}

func refuses[T any](t *testing.T, text, want string) {
	t.Helper()
	if got, err := decodeText(text, *new(T)); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s as %T = %v, %v; want an error with %q", text, got, got, err, want)
	}
}

func TestDecode(t *testing.T) {
	decodes(t, "True", true)
	decodes(t, "1e6", 1000000)
	decodes(t, "010", 10)
	decodes(t, "0x1F", uint8(31))
	decodes(t, "-9_223_372_036_854_775_808", int64(math.MinInt64))
	decodes(t, "1.5GiB", 3<<29)
	decodes(t, "20*GeV", 20.0)
	decodes(t, "105.7 MeV", 0.1057)
	decodes(t, "2eV", 2e-9)
	decodes(t, "180*deg", math.Pi)
	decodes(t, "5ms", 0.005)
	decodes(t, "1.23", float32(1.23))
	decodes(t, "-.inf", math.Inf(-1))
	decodes(t, "1m30s", 90*time.Second)
	decodes(t, "2*min", 2*time.Minute)
	decodes(t, "1.10", "1.10")
	decodes(t, "a", []string{"a"})
	decodes(t, "[1, 2]", [2]int{1, 2})
	decodes(t, "{Mu.Pt: [1], mu.pt: []}", map[string][]int{"Mu.Pt": {1}, "mu.pt": {}})
	decodes(t, "{min: 1, TAGS: [a]}", &cut{Min: 1, Tags: []string{"a"}})
	decodes(t, "127.0.0.1", netip.AddrFrom4([4]byte{127, 0, 0, 1}))

	refuses[int](t, "x", `want an integer, got "x"`)
	refuses[int](t, "1.5", "want an integer")
	refuses[int](t, "true", "want an integer")
	refuses[int](t, "~", "got no value")
	refuses[int](t, "$N", "is the environment variable set?")
	refuses[int8](t, "128", "from -128 to 127")
	refuses[uint](t, "-1", "from 0 to")
	refuses[float32](t, "1e39", "range of float32")
	refuses[float64](t, "1e999999999", "want a number")
	refuses[float64](t, "1,5", "decimal point")
	refuses[float64](t, "20*Gev", `did you mean "GeV"?`)
	refuses[bool](t, "1", "want true or false")
	refuses[string](t, "[a]", "want a string, got a list")
	refuses[time.Duration](t, "5", "want a duration")
	refuses[time.Duration](t, "5*m", "want a duration")
	refuses[[]int](t, "[1, x]", `got "x" in item 2`)
	refuses[[]int](t, "{a: 1}", "want a list")
	refuses[[2]int](t, "[1]", "want a list of 2 items, got 1")
	refuses[map[int]int](t, "{1: 1, 01: 2}", "duplicate key")
	refuses[cut](t, "{mni: 1}", `unknown field "mni"; did you mean "Min"?`)
}

func TestDecodeLeavesDefaultsAlone(t *testing.T) {
	shared := &cut{Min: 1, Max: 2}
	got, err := decodeText("{Max: 3}", shared)
	if err != nil || got.Min != 1 || got.Max != 3 || shared.Max != 2 {
		t.Errorf("got %v, %v; the default is now %v", got, err, shared)
	}
	if got, err := decodeText("{Min: 5, Max: x}", *shared); err == nil || got.Min != 1 {
		t.Errorf("a failed Decode gave %v, %v", got, err)
	}
}

type named struct {
	Name string
	Cut  cut
}

func (n *named) UnmarshalText(text []byte) error {
	n.Name = string(text)
	return nil
}

func TestStructAsTextOrMap(t *testing.T) {
	for text, want := range map[string]string{"7": "{7 {1 2 []}}", "{Cut: {Max: 3}}": "{a {1 3 []}}"} {
		got, err := decodeText(text, named{"a", cut{Min: 1, Max: 2}})
		equal(t, fmt.Sprint(got, err), want+" <nil>")
	}
}

func TestDecodable(t *testing.T) {
	type tree struct{ Children []tree }
	for want, values := range map[bool][]any{
		true:  {1, "", time.Second, tree{}, &cut{}, map[int][]cut{}, netip.Addr{}},
		false: {func() {}, []any{}, struct{ C chan int }{}, struct{ hidden int }{1}, map[[2]int]int{}, 1i},
	} {
		for _, v := range values {
			if Decodable(reflect.TypeOf(v)) != want {
				t.Errorf("Decodable(%T) = %v", v, !want)
			}
		}
	}
}

func TestGoValuesSurviveFreezing(t *testing.T) {
	type all struct {
		B bool
		I int64
		U uint64
		F float32
		G float64
		D time.Duration
		M map[string][]string
		P *cut
	}
	t.Setenv("A", "expanded")
	rapid.Check(t, func(r *rapid.T) {
		want := rapid.Make[all]().Draw(r, "value")
		want.M = map[string][]string{"$A.b": {"$A", "$$", rapid.String().Draw(r, "text")}}
		v, err := ValueOf(want, Origin{})
		if err != nil {
			r.Fatal(err)
		}
		o := New()
		o.Put("A", "x", v)
		frozen, err := o.MarshalJSON()
		if err != nil {
			r.Fatal(err)
		}
		c, _ := mustLoad(t, "j.json", string(frozen)).Component("A")
		var got all
		if err := c.Settings[0].Value.Decode(reflect.ValueOf(&got).Elem()); err != nil {
			r.Fatal(err)
		}
		if fmt.Sprint(got.P) == fmt.Sprint(want.P) { // nil and empty lists are one
			got.P = want.P
		}
		if !reflect.DeepEqual(got, want) {
			r.Fatalf("got %+v, want %+v", got, want)
		}
	})
}
