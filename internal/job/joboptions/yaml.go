package joboptions

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

func parseYAML(file string, text []byte, errs *problems) []statement {
	// The library builds a whole document before any of it can be counted, which takes gigabytes.
	marks := 0
	for _, mark := range []string{"\n", ",", "[", "{", "- "} {
		marks += bytes.Count(text, []byte(mark))
	}
	if marks > 2*maxValues {
		errs.addf(Origin{File: file}, "%w", errTooMany)
		return nil
	}
	var statements []statement
	r := yamlReader{at: func(line int) Origin { return Origin{file, line} }}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var node yaml.Node
		if err := decoder.Decode(&node); errors.Is(err, io.EOF) {
			return statements
		} else if err != nil {
			line, cause := splitYAMLError(err)
			errs.addf(Origin{file, line}, "invalid YAML: %s%s", cause, spaceHint(text, line, true))
			return statements
		}
		doc, err := r.value(&node, 0)
		if err != nil {
			errs.addf(r.at(r.line), "%w", err)
			return statements
		}
		statements = append(statements, documentStatements(doc, errs)...)
	}
}

// parseYAMLValue reads the value of a flag or variable. Blank text is the empty string.
func parseYAMLValue(text string, from Origin) (Value, error) {
	literal := Value{kind: quoted, text: text, origin: from}
	var node yaml.Node
	if err := yaml.Unmarshal([]byte(text), &node); err != nil {
		_, cause := splitYAMLError(err)
		return literal, fmt.Errorf("%s is not valid YAML (%s); put text in quotes", excerpt(text), cause)
	}
	if node.IsZero() {
		return literal, nil
	}
	r := yamlReader{at: func(int) Origin { return from }}
	return r.value(&node, 0)
}

// splitYAMLError takes apart "yaml: line 3: cause", which is all that the library offers.
func splitYAMLError(err error) (line int, cause string) {
	cause = strings.TrimPrefix(err.Error(), "yaml: ")
	if place, rest, ok := strings.Cut(cause, ": "); ok {
		if n, err := strconv.Atoi(strings.TrimPrefix(place, "line ")); err == nil {
			return n, rest
		}
	}
	if strings.Contains(cause, "anchor") || strings.Contains(cause, "control characters") {
		return 0, cause
	}
	return 1, cause // the library leaves out the number of the first line
}

type yamlReader struct {
	at    func(line int) Origin
	line  int // of the node last read, for errors
	spent budget
}

func (r *yamlReader) value(n *yaml.Node, depth int) (Value, error) {
	r.line = n.Line
	v := Value{origin: r.at(n.Line)}
	if err := r.spent.charge(n.Value, depth); err != nil {
		return v, err
	}
	if n.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(n.Tag, "!!") {
		return v, fmt.Errorf("the YAML tag %s means nothing here; put text that starts with ! in quotes", n.Tag)
	}
	switch n.Kind {
	case yaml.DocumentNode:
		if len(n.Content) > 0 {
			return r.value(n.Content[0], depth)
		}
	case yaml.AliasNode:
		return r.value(n.Alias, depth+1)
	case yaml.ScalarNode:
		switch n.ShortTag() {
		case "!!null":
		case "!!str":
			v.kind, v.text = quoted, n.Value
		default:
			v.kind, v.text = plain, n.Value
		}
	case yaml.SequenceNode:
		v.kind = list
		for _, child := range n.Content {
			item, err := r.value(child, depth+1)
			if err != nil {
				return v, err
			}
			v.items = append(v.items, item)
		}
	case yaml.MappingNode:
		return r.mapping(n, depth)
	}
	return v, nil
}

func (r *yamlReader) mapping(n *yaml.Node, depth int) (Value, error) {
	v := Value{kind: mapping, origin: r.at(n.Line)}
	var bases []Value // from "<<", the merge key
	for i := 0; i+1 < len(n.Content); i += 2 {
		key := n.Content[i]
		item, err := r.value(n.Content[i+1], depth+1)
		if err != nil {
			return v, err
		}
		r.line = key.Line
		switch {
		case key.ShortTag() == "!!merge":
			bases = append(bases, item.Items()...)
		case key.Kind != yaml.ScalarNode:
			return v, errors.New("a key must be a name or a number")
		default:
			v.addEntry(Value{kind: quoted, text: key.Value, origin: r.at(key.Line)}, item)
		}
	}
	if len(bases) == 0 {
		return v, nil
	}
	have := map[string]bool{}
	for _, key := range v.keys {
		have[key.text] = true
	}
	// What is merged in goes first, so that the map's own "List+" can add to it.
	merged := Value{kind: mapping, origin: v.origin}
	for _, base := range bases {
		if base.kind != mapping {
			return v, base.want("a map after <<")
		}
		for i, key := range base.keys {
			if !have[key.text] {
				have[key.text] = true
				merged.addEntry(key, base.items[i])
			}
		}
	}
	merged.keys, merged.items = append(merged.keys, v.keys...), append(merged.items, v.items...)
	return merged, nil
}
