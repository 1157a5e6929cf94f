package joboptions

import (
	"errors"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// parseTOML uses the library's parser, in its package unstable, because its stable decoder loses what
// users need: the line of a setting, which every later message names; the order of keys, on which
// "l", "l+" and "l-" depend; and a number as it was written. That package may change in any version, so
// no other file imports it, and toml_test.go holds what is read here to the stable decoder.
func parseTOML(file string, text []byte, errs *problems) []statement {
	r := tomlReader{lines: indexLines(file, text), at: Origin{file, 1}}
	r.parser.Reset(text)
	root := r.newTable()
	current := root
	var err error
	for err == nil && r.parser.NextExpression() {
		if n := r.parser.Expression(); n.Kind == unstable.KeyValue {
			err = r.keyValue(current, n)
		} else {
			current, err = r.header(root, n)
		}
	}
	if err != nil {
		errs.addf(r.at, "%w", err)
		return nil
	}
	if err := r.parser.Error(); err != nil {
		if syntax, ok := errors.AsType[*unstable.ParserError](err); ok {
			// Highlight is a part of text, so their capacities differ by its offset.
			r.at = r.lines.at(cap(text) - cap(syntax.Highlight))
		}
		errs.addf(r.at, "invalid TOML: %w%s", err, spaceHint(text, r.at.Line, false))
		return nil
	}
	return documentStatements(root.finish(), errs)
}

// tomlNode is a value that later lines may still add to. A key that is defined twice gets two
// entries, and is reported like a duplicate in any other format.
type tomlNode struct {
	Value
	children []*tomlNode          // a table's values, parallel to keys, or the tables of a [[list]]
	latest   map[string]*tomlNode // a table's children by key; nil for anything else
	depth    int
	declared bool // by a [header] of its own
}

func (n *tomlNode) finish() Value {
	for _, child := range n.children {
		n.items = append(n.items, child.finish())
	}
	return n.Value
}

func (n *tomlNode) add(key Value, child *tomlNode) *tomlNode {
	child.depth = n.depth + 1
	n.keys, n.children = append(n.keys, key), append(n.children, child)
	n.latest[key.text] = child
	return child
}

type tomlReader struct {
	parser unstable.Parser
	lines  lineIndex
	at     Origin // of the token last read
	spent  budget
}

func (r *tomlReader) newTable() *tomlNode {
	return &tomlNode{Value: Value{kind: mapping, origin: r.at}, latest: map[string]*tomlNode{}}
}

// descend follows a dotted key, making tables on the way, up to its last part.
func (r *tomlReader) descend(table *tomlNode, parts unstable.Iterator) (*tomlNode, Value, error) {
	var key Value
	for parts.Next() {
		r.at = r.lines.at(int(parts.Node().Raw.Offset))
		key = Value{kind: quoted, text: string(parts.Node().Data), origin: r.at}
		if err := r.spent.charge(key.text, table.depth); err != nil {
			return nil, key, err
		}
		if parts.IsLast() {
			break
		}
		switch next := table.latest[key.text]; {
		case next != nil && next.latest != nil:
			table = next
		case next != nil && len(next.children) > 0:
			table = next.children[len(next.children)-1]
		default:
			table = table.add(key, r.newTable())
		}
	}
	return table, key, nil
}

func (r *tomlReader) header(root *tomlNode, n *unstable.Node) (*tomlNode, error) {
	parent, key, err := r.descend(root, n.Key())
	if err != nil {
		return nil, err
	}
	known := parent.latest[key.text]
	if n.Kind == unstable.ArrayTable {
		if known == nil || known.kind != list || len(known.children) == 0 {
			known = parent.add(key, &tomlNode{Value: Value{kind: list, origin: r.at}})
		}
		table := r.newTable()
		table.depth = known.depth + 1
		known.children = append(known.children, table)
		return table, nil
	}
	if known == nil || known.latest == nil || known.declared {
		known = parent.add(key, r.newTable())
	}
	known.declared = true
	return known, nil
}

func (r *tomlReader) keyValue(table *tomlNode, n *unstable.Node) error {
	table, key, err := r.descend(table, n.Key())
	if err != nil {
		return err
	}
	v, err := r.value(n.Value(), table.depth+1)
	table.add(key, &tomlNode{Value: v})
	return err
}

func (r *tomlReader) value(n *unstable.Node, depth int) (Value, error) {
	if n.Raw.Length > 0 {
		r.at = r.lines.at(int(n.Raw.Offset))
	}
	v := Value{kind: plain, text: string(n.Data), origin: r.at}
	if err := r.spent.charge(v.text, depth); err != nil {
		return v, err
	}
	switch n.Kind {
	case unstable.String:
		v.kind = quoted
	case unstable.Integer, unstable.Float:
		v.text = strings.ReplaceAll(v.text, "_", "")
	case unstable.Array:
		v.kind, v.text = list, ""
		for it := n.Children(); it.Next(); {
			item, err := r.value(it.Node(), depth+1)
			if err != nil {
				return v, err
			}
			v.items = append(v.items, item)
		}
	case unstable.InlineTable:
		table := r.newTable()
		table.depth = depth
		for it := n.Children(); it.Next(); {
			if err := r.keyValue(table, it.Node()); err != nil {
				return v, err
			}
		}
		return table.finish(), nil
	}
	return v, nil
}
