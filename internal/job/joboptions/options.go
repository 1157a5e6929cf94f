package joboptions

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
)

// Options holds a job's settings. Names match in any letter case, and keep the spelling and
// order of their first mention. Reading is safe from several goroutines; changing is not.
type Options struct {
	components []*component
	byName     map[string]*component

	read      map[string]bool // files, each of which is included only once
	paths     []string        // of those that are on the disk
	fileBytes int
	spent     budget
	units     map[string]*big.Rat // from #units: name to factor
	hasLate   bool                // some value holds a copyLate
	partial   bool
}

// Partial reports whether an error has kept part of a file from being read, so that what the
// options seem to lack may not be the user's mistake.
func (o *Options) Partial() bool { return o.partial }

// Files lists the absolute paths of the job files that were read from the disk, includes among them.
func (o *Options) Files() []string { return o.paths }

// Component is the options of one component. A tool's is named "Alg.Tool".
type Component struct {
	Name     string
	Origin   Origin // of its first mention
	Settings []Setting
}

// Setting is one property with its value.
type Setting struct {
	Name  string
	Value Value
}

type component struct {
	Component
	index map[string]int // folded property name to its place in Settings
}

func fold(name string) string { return strings.ToLower(name) }

// New returns empty options.
func New() *Options {
	return &Options{byName: map[string]*component{}, read: map[string]bool{}, units: map[string]*big.Rat{}}
}

func (o *Options) mention(name string, at Origin) *component {
	c := o.byName[fold(name)]
	if c == nil {
		c = &component{Component{Name: name, Origin: at}, map[string]int{}}
		o.byName[fold(name)] = c
		o.components = append(o.components, c)
	}
	return c
}

// Put sets a property, replacing any earlier value.
func (o *Options) Put(component, property string, v Value) {
	c := o.mention(component, v.origin)
	if i, ok := c.index[fold(property)]; ok {
		c.Settings[i].Value = v
		return
	}
	c.index[fold(property)] = len(c.Settings)
	c.Settings = append(c.Settings, Setting{property, v})
}

// Get returns the value of a property, if it is set.
func (o *Options) Get(component, property string) (Value, bool) {
	v, ok := o.get(component, property)
	if !ok || !o.hasLate {
		return v, ok
	}
	return o.final(v, new(budget)), true
}

func (o *Options) get(component, property string) (Value, bool) {
	if c := o.byName[fold(component)]; c != nil {
		if i, ok := c.index[fold(property)]; ok {
			return c.Settings[i].Value, true
		}
	}
	return Value{}, false
}

// lookUp finds "Name.Property".
func (o *Options) lookUp(name string) (Value, bool) {
	component, property, _ := splitName(name)
	return o.get(component, property)
}

// splitName cuts "Name.Property" at its last dot.
func splitName(name string) (component, property string, ok bool) {
	dot := strings.LastIndexByte(name, '.')
	if dot <= 0 || dot == len(name)-1 {
		return "", "", false
	}
	return name[:dot], name[dot+1:], true
}

// Components lists every component that the options mention.
func (o *Options) Components() []Component {
	all := make([]Component, len(o.components))
	var spent budget
	for i, c := range o.components {
		all[i] = o.readOut(c, &spent)
	}
	return all
}

// Component gives the options of one component.
func (o *Options) Component(name string) (Component, bool) {
	c := o.byName[fold(name)]
	if c == nil {
		return Component{}, false
	}
	return o.readOut(c, new(budget)), true
}

func (o *Options) readOut(c *component, spent *budget) Component {
	out := c.Component
	out.Settings = slices.Clone(out.Settings)
	if !o.hasLate {
		return out
	}
	for i, s := range out.Settings {
		out.Settings[i].Value = o.final(s.Value, spent)
	}
	return out
}

func (o *Options) final(v Value, spent *budget) Value {
	resolved, err := o.resolve(v, spent, 0)
	if err != nil {
		return Value{kind: broken, text: err.Error(), origin: v.origin}
	}
	return resolved
}

// resolve replaces each "@B.y" in v by the value that B.y has now.
func (o *Options) resolve(v Value, spent *budget, depth int) (Value, error) {
	if depth > maxDepth {
		return v, fmt.Errorf("its @ references form a cycle, or are %w", errTooDeep)
	}
	if err := spent.charge(v.text, depth); err != nil {
		return v, err
	}
	if v.kind == copyLate {
		target, ok := o.lookUp(v.text)
		if !ok {
			return v, fmt.Errorf("@%s is never set", v.text)
		}
		return o.resolve(target, spent, depth+1)
	}
	return v.mapItems(func(item Value) (Value, error) { return o.resolve(item, spent, depth+1) })
}

// mapItems returns v with f applied to each item.
func (v Value) mapItems(f func(Value) (Value, error)) (Value, error) {
	v.items = slices.Clone(v.items)
	for i := range v.items {
		var err error
		if v.items[i], err = f(v.items[i]); err != nil {
			return v, err
		}
	}
	return v, nil
}
