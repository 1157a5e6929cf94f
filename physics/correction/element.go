package correction

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// element is a JSON value that knows where it is. Its accessors record the first fault in the document
// and return zero values, so that a caller needs to check only once. Structs for encoding/json would not do:
// most members may be of several types, and decoding those in two steps takes time for each level of nesting.
type element struct {
	value  any
	parent *element
	key    string // in the parent; empty in a list
	index  int
	fault  *error // shared by the document's elements
}

func parseElement(text []byte) *element {
	root := &element{fault: new(error)}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	*root.fault = decoder.Decode(&root.value)
	return root
}

func (e *element) err() error { return *e.fault }

func (e *element) fail(format string, args ...any) {
	if e.err() == nil {
		*e.fault = fmt.Errorf("%s: %s", strings.TrimPrefix(e.path(), "."), fmt.Sprintf(format, args...))
	}
}

func (e *element) path() string {
	switch {
	case e.parent == nil:
		return ""
	case e.key == "":
		return fmt.Sprintf("%s[%d]", e.parent.path(), e.index)
	}
	return e.parent.path() + "." + e.key
}

func (e *element) want(what string) {
	switch e.value.(type) {
	case nil:
		e.fail("it is missing; want %s", what)
	case []any:
		e.fail("want %s, got a list", what)
	case map[string]any:
		e.fail("want %s, got an object", what)
	default:
		e.fail("want %s, got %.60q", what, fmt.Sprint(e.value))
	}
}

// is reports whether an element has one of the Go types that encoding/json decodes to.
func is[T any](e *element) bool {
	_, ok := e.value.(T)
	return ok
}

func (e *element) present() bool { return e.value != nil }

func (e *element) get(key string) *element {
	members, ok := e.value.(map[string]any)
	if !ok {
		e.want("an object")
	}
	return &element{value: members[key], parent: e, key: key, fault: e.fault}
}

func (e *element) items() []*element {
	values, ok := e.value.([]any)
	if !ok {
		e.want("a list")
	}
	items := make([]*element, len(values))
	for i, value := range values {
		items[i] = &element{value: value, parent: e, index: i, fault: e.fault}
	}
	return items
}

// optionalItems is items for a list that may be missing.
func (e *element) optionalItems() []*element {
	if !e.present() {
		return nil
	}
	return e.items()
}

func (e *element) text() string {
	text, ok := e.value.(string)
	if !ok {
		e.want("a string")
	}
	return text
}

// isNonFinite reports whether an element is one of the strings that stand for a number.
func isNonFinite(e *element) bool {
	word, _ := e.value.(string)
	return slices.Contains([]string{"inf", "+inf", "-inf", "Infinity", "-Infinity", "NaN"}, word)
}

func (e *element) number() float64 {
	digits, _ := e.value.(json.Number)
	if isNonFinite(e) {
		digits = json.Number(e.text())
	}
	number, err := strconv.ParseFloat(string(digits), 64)
	if err != nil {
		e.want("a number")
	}
	return number
}

func (e *element) integer() int64 {
	digits, _ := e.value.(json.Number)
	number, err := digits.Int64()
	if err != nil {
		e.want("a whole number")
	}
	return number
}

// each reads every item of a list.
func each[T any](items []*element, read func(*element) T) []T {
	values := make([]T, len(items))
	for i, item := range items {
		values[i] = read(item)
	}
	return values
}

// oneOf looks a string up.
func oneOf[T any](e *element, choices map[string]T) T {
	word, _ := e.value.(string)
	choice, ok := choices[word]
	if !ok {
		e.want("one of " + strings.Join(slices.Sorted(maps.Keys(choices)), ", "))
	}
	return choice
}
