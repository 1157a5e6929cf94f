package joboptions

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/athrun/athrun/internal/suggest"
)

// assignment is "Name.Property = value" in any format.
type assignment struct {
	component, property string
	op                  byte // '=', '+' or '-'
	value               Value
	at                  Origin
	// asGaudi is set in .opts files, where adding a key that a map has changes nothing, and each
	// item that is removed takes only its first copy with it.
	asGaudi bool
}

// cutOperator takes the "+" or "-" off the end of a name.
func cutOperator(name string) (string, byte) {
	name = strings.TrimSpace(name)
	if n := len(name); n > 1 && (name[n-1] == '+' || name[n-1] == '-') {
		return strings.TrimSpace(name[:n-1]), name[n-1]
	}
	return name, '='
}

// validName refuses what could not be written in a job file and read back as the same name.
func validName(name string) bool {
	return name != "" && name == strings.TrimSpace(name) && !strings.ContainsAny(name, "=\x00")
}

func validComponent(name string) bool {
	return validName(name) && fold(name) != "include" && name != "$schema"
}

// Set applies "Name.Property=VALUE", or "+=" or "-=", where VALUE is YAML. A shell has
// already seen the text, so "$" stands for itself.
func (o *Options) Set(text string, from Origin) error {
	left, right, found := strings.Cut(text, "=")
	name, op := cutOperator(left)
	component, property, ok := splitName(name)
	if !found || !ok {
		return from.errorf("want Name.Property=VALUE, got %s", excerpt(text))
	}
	v, err := parseYAMLValue(right, from)
	if err != nil {
		return from.errorf("%s: %w", name, err)
	}
	return o.assign(assignment{component: component, property: property, op: op, value: v, at: from}, false)
}

func (o *Options) assign(a assignment, fromFile bool) error {
	if !validComponent(a.component) || !validName(a.property) || strings.ContainsAny(a.property[len(a.property)-1:], "+-") {
		return a.at.errorf("%s is not a valid Name.Property", excerpt(a.component+"."+a.property))
	}
	v, err := o.evaluate(a.value, fromFile, 0)
	if err == nil {
		old, isSet := o.get(a.component, a.property)
		switch {
		case a.op == '-' && !isSet:
			err = errors.New("cannot remove from a property that has not been set")
		case a.op != '=' && old.kind == copyLate, a.op != '=' && v.kind == copyLate:
			err = errors.New("cannot add or remove with an @ reference, whose value is not known yet")
		case a.op == '+' && isSet:
			v, err = o.add(old, v, a.asGaudi)
		case a.op == '-':
			v, err = o.remove(old, v, a.asGaudi)
		}
	}
	if err != nil {
		return a.at.errorf("%s.%s: %w", a.component, a.property, err)
	}
	v.origin = a.at
	o.Put(a.component, a.property, v)
	return nil
}

// evaluate makes copies, expands variables if v is a file's own text, and charges the result
// to the job's budget.
func (o *Options) evaluate(v Value, expand bool, depth int) (Value, error) {
	switch {
	case v.kind == copyNow:
		target, ok := o.lookUp(v.text)
		if !ok {
			return v, fmt.Errorf("%s has not been set; write @%[1]s to take its final value, or put text in quotes", v.text)
		}
		return o.evaluate(target, false, depth)
	case v.kind == copyLate:
		o.hasLate = true
	case v.scalar() && expand:
		v.text = expandVariables(v.text)
	}
	if err := o.spent.charge(v.text, depth); err != nil {
		return v, err
	}
	seen := make(map[string]Origin, len(v.keys))
	for _, key := range v.keys {
		if first, ok := seen[key.text]; ok {
			return v, fmt.Errorf("%w %s (%s and %s); remove one", errDuplicate, key.describe(), first, key.origin)
		}
		seen[key.text] = key.origin
		o.spent.bytes += len(key.text)
	}
	return v.mapItems(func(item Value) (Value, error) { return o.evaluate(item, expand, depth+1) })
}

var variableSyntax = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$(?:\$|[A-Za-z_]\w*|\(\w+\)|\{\w+\})`)
})

// expandVariables replaces $VAR, $(VAR) and ${VAR} where VAR is set, and $$ by $. It stops
// expanding once the result is over the size limit, which the caller then reports.
func expandVariables(text string) string {
	if !strings.Contains(text, "$") {
		return text
	}
	added := 0
	return variableSyntax().ReplaceAllStringFunc(text, func(use string) string {
		if use == "$$" {
			return "$"
		}
		if value, ok := os.LookupEnv(strings.Trim(use, "$(){}")); ok && added <= maxBytes {
			added += len(value)
			return value
		}
		return use
	})
}

// chargeRewrite bounds the time that many small edits of one long list can take.
func (o *Options) chargeRewrite(old Value) error {
	o.spent.values += len(old.items) / 32
	return o.spent.exceeded()
}

func (o *Options) add(old, more Value, keepEntries bool) (Value, error) {
	if err := o.chargeRewrite(old); err != nil {
		return old, err
	}
	switch {
	case old.empty() && more.kind == mapping:
		return more, nil
	case old.kind != mapping || old.empty():
		if more.kind == list || more.empty() || old.kind == list || old.empty() {
			return Value{kind: list, items: slices.Concat(old.Items(), more.Items())}, nil
		}
		return old, fmt.Errorf("can add only to a list or map, and it is %s (%s)", old.describe(), old.origin)
	case more.kind != mapping && !more.empty():
		return old, more.want("a map to add to the map")
	}
	sum := Value{kind: mapping, keys: slices.Clone(old.keys), items: slices.Clone(old.items)}
	index := make(map[string]int, len(old.keys))
	for i, key := range old.keys {
		index[key.text] = i
	}
	for i, key := range more.keys {
		at, known := index[key.text]
		switch {
		case !known:
			sum.addEntry(key, more.items[i])
		case !keepEntries:
			sum.keys[at], sum.items[at] = key, more.items[i]
		}
	}
	return sum, nil
}

// remove takes items out of a list, or keys out of a map. Naming one that is not there is an
// error, because a typing mistake would otherwise change nothing and say nothing.
func (o *Options) remove(old, unwanted Value, oneCopy bool) (Value, error) {
	if err := o.chargeRewrite(old); err != nil {
		return old, err
	}
	have, drop := old.Items(), unwanted.Items()
	rest := Value{kind: list}
	if old.kind == mapping {
		have, rest.kind = old.keys, mapping
		if unwanted.kind == mapping {
			drop = unwanted.keys
		}
	}
	identity := func(v Value) string {
		if v.scalar() {
			return v.text
		}
		return v.String()
	}
	toRemove := make(map[string]int, len(drop)) // copies of each
	for _, v := range drop {
		toRemove[identity(v)]++
	}
	found := make(map[string]bool, len(drop))
	names := make([]string, len(have))
	for i, v := range have {
		names[i] = identity(v)
		switch {
		case toRemove[names[i]] > 0:
			found[names[i]] = true
			if oneCopy {
				toRemove[names[i]]--
			}
		case old.kind == mapping:
			rest.addEntry(v, old.items[i])
		default:
			rest.items = append(rest.items, v)
		}
	}
	for _, v := range drop {
		if name := identity(v); !found[name] {
			return old, fmt.Errorf("cannot remove %s, which it does not hold%s", excerpt(name), suggest.Nearest(name, names))
		}
	}
	return rest, nil
}
