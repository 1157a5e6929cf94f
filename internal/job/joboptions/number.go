package joboptions

import (
	"fmt"
	"maps"
	"math"
	"math/big"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/athrun/athrun/internal/suggest"
)

// unit is a factor, written as a fraction so that 20*MeV is the float nearest to 0.02.
type unit struct {
	factor string
	isTime bool
}

// units has GeV, mm, s, rad, T, the picobarn and the byte equal to 1.
var units = map[string]unit{
	"eV": {factor: "1e-9"}, "keV": {factor: "1e-6"}, "MeV": {factor: "1e-3"},
	"GeV": {factor: "1"}, "TeV": {factor: "1e3"}, "PeV": {factor: "1e6"},

	"fm": {factor: "1e-12"}, "nm": {factor: "1e-6"}, "um": {factor: "1e-3"}, "µm": {factor: "1e-3"},
	"mm": {factor: "1"}, "cm": {factor: "10"}, "m": {factor: "1e3"}, "km": {factor: "1e6"},

	"ps": {"1e-12", true}, "ns": {"1e-9", true}, "us": {"1e-6", true}, "µs": {"1e-6", true},
	"ms": {"1e-3", true}, "s": {"1", true}, "min": {"60", true}, "h": {"3600", true},

	"rad": {factor: "1"}, "mrad": {factor: "1e-3"}, "deg": {factor: "0.01745329251994329576923690768488612713"},
	"tesla": {factor: "1"}, "gauss": {factor: "1e-4"}, "perCent": {factor: "1e-2"},

	"ab": {factor: "1e-6"}, "fb": {factor: "1e-3"}, "pb": {factor: "1"}, "nb": {factor: "1e3"},
	"ub": {factor: "1e6"}, "µb": {factor: "1e6"}, "mb": {factor: "1e9"}, "barn": {factor: "1e12"},

	"B": {factor: "1"}, "kB": {factor: "1e3"}, "MB": {factor: "1e6"}, "GB": {factor: "1e9"}, "TB": {factor: "1e12"},
	"KiB": {factor: "1024"}, "MiB": {factor: "1048576"}, "GiB": {factor: "1073741824"}, "TiB": {factor: "1099511627776"},
}

// decimalSyntax bounds the exponent, since the arithmetic is exact.
const decimalSyntax = `[-+]?(?:\d+(?:_\d+)*\.?(?:\d+(?:_\d+)*)?|\.\d+)(?:[eE][-+]?\d{1,4})?`

var quantitySyntax = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(` + decimalSyntax + `)(?:\s*([*/]?)\s*([a-zA-Zµ]+))?$`)
})

const maxNumberLength = 400

// quantity reads a number with an optional unit, by which it may also be divided. what names the wanted kind in the error.
func (v Value) quantity(what string) (*big.Rat, unit, error) {
	text := strings.TrimSpace(v.text)
	if !v.scalar() || len(text) > maxNumberLength {
		return nil, unit{}, v.want(what)
	}
	if digits := strings.TrimLeft(text, "+-"); len(digits) > 2 && digits[0] == '0' && strings.ContainsRune("xXoObB", rune(digits[1])) {
		if n, ok := new(big.Int).SetString(text, 0); ok {
			return new(big.Rat).SetInt(n), unit{}, nil
		}
	}
	m := quantitySyntax().FindStringSubmatch(text)
	if m == nil {
		return nil, unit{}, fmt.Errorf("%w%s", v.want(what), numberHint(text))
	}
	x, ok := new(big.Rat).SetString(strings.ReplaceAll(m[1], "_", ""))
	if !ok {
		return nil, unit{}, v.want(what)
	}
	if m[3] == "" {
		return x, unit{}, nil
	}
	if v.onlyDuration {
		return nil, unit{}, undefinedUnit(m[3])
	}
	u, ok := units[m[3]]
	if !ok {
		return nil, u, fmt.Errorf("%w: unknown unit %q%s", v.want(what), m[3], suggest.Nearest(m[3], slices.Sorted(maps.Keys(units))))
	}
	factor, _ := new(big.Rat).SetString(u.factor)
	if m[2] == "/" {
		return x.Quo(x, factor), unit{}, nil
	}
	return x.Mul(x, factor), u, nil
}

func numberHint(text string) string {
	switch {
	case strings.Contains(text, "$"):
		return "; is the environment variable set?"
	case strings.Contains(text, ",") && strings.Trim(text, "+-0123456789,. ") == "":
		return "; write numbers with a decimal point and no commas"
	}
	return ""
}

func (v Value) decodeInteger(into reflect.Value) error {
	x, _, err := v.quantity("an integer")
	if err != nil {
		return err
	}
	if !x.IsInt() {
		return v.want("an integer")
	}
	n, spare := x.Num(), 64-into.Type().Bits()
	if into.CanUint() {
		if !n.IsUint64() || into.OverflowUint(n.Uint64()) {
			return v.want(fmt.Sprintf("an integer from 0 to %d", uint64(math.MaxUint64)>>spare))
		}
		into.SetUint(n.Uint64())
		return nil
	}
	if !n.IsInt64() || into.OverflowInt(n.Int64()) {
		return v.want(fmt.Sprintf("an integer from %d to %d", int64(math.MinInt64)>>spare, int64(math.MaxInt64)>>spare))
	}
	into.SetInt(n.Int64())
	return nil
}

func (v Value) decodeFloat(into reflect.Value) error {
	text := strings.ToLower(strings.TrimSpace(v.text))
	if word := strings.TrimLeft(text, "+-."); word == "inf" || word == "nan" { // YAML writes .inf
		if f, err := strconv.ParseFloat(strings.Replace(text, ".", "", 1), 64); err == nil {
			into.SetFloat(f)
			return nil
		}
	}
	x, _, err := v.quantity("a number")
	if err != nil {
		return err
	}
	f, _ := x.Float64()
	if into.Kind() == reflect.Float32 {
		narrow, _ := x.Float32()
		f = float64(narrow)
	}
	if math.IsInf(f, 0) || f == 0 && x.Sign() != 0 {
		return v.want("a number in the range of " + into.Kind().String())
	}
	if f == 0 && text[0] == '-' {
		f = math.Copysign(0, -1)
	}
	into.SetFloat(f)
	return nil
}

func (v Value) decodeDuration(into reflect.Value) error {
	const what = "a duration such as 5ms or 2min"
	if d, err := time.ParseDuration(strings.TrimSpace(v.text)); err == nil {
		into.SetInt(int64(d))
		return nil
	}
	v.onlyDuration = false
	x, u, err := v.quantity(what)
	if err != nil {
		return err
	}
	x.Mul(x, big.NewRat(int64(time.Second), 1))
	if !u.isTime && x.Sign() != 0 {
		return v.want(what)
	}
	if !x.IsInt() || !x.Num().IsInt64() {
		return v.want("whole nanoseconds, up to 292 years")
	}
	into.SetInt(x.Num().Int64())
	return nil
}
