package joboptions

import (
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"strings"
)

// optsAssignment is an assignment in which the units from #units apply. Without any, a unit
// stays in the text, for Decode.
type optsAssignment struct{ assignment }

func (a optsAssignment) run(l *loader) {
	if len(l.options.units) > 0 {
		var err error
		if a.value, err = l.options.applyUnits(a.value); err != nil {
			l.errs.addf(a.at, "%s.%s: %w", a.component, a.property, err)
			return
		}
	}
	a.assignment.run(l)
}

func (o *Options) applyUnits(v Value) (Value, error) {
	number, name, hasUnit := strings.Cut(v.text, "*")
	if v.kind != plain || !hasUnit {
		return v.mapItems(o.applyUnits)
	}
	factor := o.units[name]
	if factor == nil {
		return v.withBuiltInUnit(name)
	}
	x, _, err := Value{kind: plain, text: number}.quantity("a number")
	if err != nil {
		return v, err
	}
	x.Mul(x, factor)
	if x.IsInt() {
		v.text = x.Num().String()
	} else {
		f, _ := x.Float64()
		v.text = strconv.FormatFloat(f, 'g', -1, 64)
	}
	return v, nil
}

// withBuiltInUnit allows a unit that #units left out only where no system of units could give it
// another meaning: in a size in bytes, and in a duration.
func (v Value) withBuiltInUnit(name string) (Value, error) {
	u, builtIn := units[name]
	switch {
	case builtIn && strings.HasSuffix(name, "B"):
	case u.isTime:
		v.onlyDuration = true
	default:
		return v, undefinedUnit(name)
	}
	return v, nil
}

func undefinedUnit(name string) error {
	return fmt.Errorf("the files of #units do not define %s, and they replace the built-in units; define it there", excerpt(name))
}

// unitsFile is "#units".
type unitsFile include

func (u unitsFile) run(l *loader) {
	file := l.find(u.file)
	text, err := l.readFile(file)
	if err == nil {
		text, err = normaliseText(file.name, text)
	}
	if err != nil {
		l.errs.addf(u.at, "%w", err)
		return
	}
	for p := newOptsParser(file.name, text, &l.errs); p.token.kind != tokenEnd; {
		at := p.here()
		name, factor, err := p.unitDefinition()
		if err != nil {
			l.errs.addf(at, "%w", err)
			p.skipRestOf(at.Line)
			continue
		}
		l.options.units[name] = factor
	}
}

// unitDefinition reads "number [*] name = number".
func (p *optsParser) unitDefinition() (string, *big.Rat, error) {
	malformed := errors.New(`want a unit such as "1 cm = 10"`)
	number := func() *big.Rat {
		if p.token.kind != tokenNumber {
			return nil
		}
		x, _, _ := Value{kind: plain, text: p.advance().text}.quantity("a number")
		return x
	}
	left := number()
	p.accept("*")
	if left == nil || left.Sign() == 0 || p.token.kind != tokenName {
		return "", nil, malformed
	}
	name := p.advance().text
	if !p.accept("=") {
		return "", nil, malformed
	}
	right := number()
	if right == nil {
		return "", nil, malformed
	}
	p.accept(";")
	return name, right.Quo(right, left), nil
}
