package views

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/job/plan"
	"github.com/athrun/athrun/internal/suggest"
	"github.com/athrun/athrun/internal/wiring"
)

var subslotsType = reflect.TypeFor[slot.Subslots]()

// nameOf is the plan's name for a key that is written in the scope.
func (s *scope) nameOf(key string) string {
	if s.maker == nil {
		return key
	}
	return s.maker.Name + "/" + key
}

// madeKey is the name of the maker's product. No other key of its views is empty.
func (s *scope) madeKey() string { return s.nameOf("") }

// find returns the nearest scope in which a node other than the reader writes a key, or else the event. So an
// algorithm can read its parent's product, and put the view's under the same key.
func (s *scope) find(key string, reader *plan.Node) *scope {
	for s.maker != nil && !slices.ContainsFunc(s.written[key], func(w writer) bool { return w.node != reader }) {
		s = s.parent
	}
	return s
}

// wireKeys renames the keys, and gives the makers their handles.
func (w *wirer) wireKeys() {
	for _, s := range w.scopes {
		s.listWriters()
	}
	for _, s := range w.scopes[1:] {
		w.addMakerHandles(s)
		w.owner[s.madeKey()] = s.parent
		for key := range s.written {
			w.owner[s.nameOf(key)] = s
		}
	}
	if len(w.errs) > 0 {
		return
	}
	meanings := map[*wiring.Link]string{}
	for _, node := range w.plan.Nodes {
		for i := range node.Bindings {
			b := &node.Bindings[i]
			handle := b.Handle.Link
			w.rename(node, b)
			if earlier := meanings[handle]; earlier != "" && earlier != b.Key {
				w.blame(node, "%s would be %q here and %q elsewhere; make its tool private", b.Path, b.Key, earlier)
			}
			meanings[handle] = b.Key
		}
	}
	w.plan.OfViews = map[string]bool{}
	for key := range w.owner {
		w.plan.OfViews[key] = true
	}
	for _, s := range w.scopes[1:] {
		s.bindMaker()
	}
}

func (s *scope) listWriters() {
	s.written = map[string][]writer{}
	for _, node := range s.nodes {
		for _, b := range node.Bindings {
			if b.Writes() {
				s.written[b.Key] = append(s.written[b.Key], writer{node, b.Handle})
			}
		}
	}
}

// addMakerHandles finds the type of the list and its elements. That of the parent's must be known.
func (w *wirer) addMakerHandles(s *scope) {
	maker, views := s.maker, s.maker.Views
	list, err := s.listType()
	if err != nil {
		w.errs = append(w.errs, maker.Blame(err)...)
		return
	}
	element := elementOf(list)
	s.list, s.made = newPort(views.ForEach, wiring.Reads, list), newPort(s.madeKey(), wiring.Writes, subslotsType)
	s.element = newPort(views.As, wiring.Writes, element)
	if rivals := s.written[views.As]; len(rivals) > 0 {
		w.blame(maker, "As is %q, which %s also writes; change one of the keys", views.As, rivals[0].node.Name)
	}
	s.written[views.As] = []writer{{maker, s.element}}
}

// listType is that of the list's writer. An input column is read as a slice of what the views take the element for.
func (s *scope) listType() (reflect.Type, error) {
	views := s.maker.Views
	if writers := s.parent.find(views.ForEach, s.maker).written[views.ForEach]; len(writers) > 0 {
		list := writers[0].handle.Type
		if elementOf(list) == nil {
			return nil, fmt.Errorf("ForEach needs a slice or a kernel.Array, but %s writes %q as %v", writers[0].node.Name, views.ForEach, list)
		}
		return list, nil
	}
	if element := s.typeReadAs(views.As); element != nil {
		return reflect.SliceOf(element), nil
	}
	hint := cmp.Or(suggest.Nearest(views.ForEach, slices.Sorted(maps.Keys(s.parent.written))), fmt.Sprintf("; if it is an input column, an algorithm in the views must read %q", views.As))
	return nil, fmt.Errorf("ForEach is %q, which no algorithm writes%s", views.ForEach, hint)
}

// typeReadAs is the type of the first handle that reads a key in the scope or below it, or nil.
func (s *scope) typeReadAs(key string) reflect.Type {
	for _, node := range s.nodes {
		for _, b := range node.Bindings {
			if b.Key == key && !b.Writes() && !b.Handle.Gathers {
				return b.Handle.Type
			}
		}
	}
	for _, child := range s.children {
		element := child.typeReadAs(child.maker.Views.As)
		if element != nil && child.maker.Views.ForEach == key {
			return reflect.SliceOf(element)
		}
	}
	return nil
}

// elementOf returns nil unless the type is a slice or a kernel.Array.
func elementOf(list reflect.Type) reflect.Type {
	if list.Kind() == reflect.Slice {
		return list.Elem()
	}
	element, _ := launch.SliceReader(list)
	return element
}

func (s *scope) bindMaker() {
	maker, views := s.maker, s.maker.Views
	maker.Bindings = []plan.Binding{
		{Key: s.parent.find(views.ForEach, maker).nameOf(views.ForEach), Handle: s.list, Path: maker.Name + ".ForEach"},
		{Key: s.nameOf(views.As), Handle: s.element, Path: maker.Name + ".As"},
		{Key: s.madeKey(), Handle: s.made, Path: maker.Name},
	}
}

func (w *wirer) rename(node *plan.Node, b *plan.Binding) {
	s := w.scopeOf[node]
	switch {
	case b.Handle.Gathers:
		w.gather(node, b)
	case w.owner[b.Key] != nil:
		w.blame(node, "%s has the key %q, which belongs to views; read their products with a core.Gather", b.Path, b.Key)
	case b.Writes():
		b.Key = s.nameOf(b.Key)
	default:
		b.Key = s.find(b.Key, node).nameOf(b.Key)
	}
}

// gather has the node wait for the views that have a key, and connects the handle once their cells are known.
func (w *wirer) gather(node *plan.Node, b *plan.Binding) {
	from, key, err := w.gatheredScope(node, b)
	if err != nil {
		w.errs = append(w.errs, node.Blame(err)...)
		return
	}
	handle, source := b.Handle, from.written[key][0]
	if handle.Type != source.handle.Type && !handle.Accept(source.handle.Type) {
		w.blame(node, "%s gathers %q as %v, but %s writes it as %v", b.Path, key, handle.Type, source.node.Name, source.handle.Type)
	}
	node.Gathers = append(node.Gathers, handle)
	b.Key, b.Handle = from.madeKey(), newPort(from.madeKey(), wiring.MayRead, subslotsType)
	w.plan.OnConnected = append(w.plan.OnConnected, func(graph *interfaces.Graph, _ *slot.Layout) {
		handle.Cell, handle.Subslots = source.handle.Cell, from.made.Cell-1
		n, gathered := &graph.Nodes[slices.Index(w.plan.Nodes, node)], interfaces.Gathered{Key: handle.Cell - 1, Made: handle.Subslots}
		if !slices.Contains(n.Gathers, gathered) {
			n.Gathers = append(n.Gathers, gathered)
		}
	})
}

// gatheredScope finds the views that a handle means: those made in the node's own scope, or else in the nearest
// above it.
func (w *wirer) gatheredScope(node *plan.Node, b *plan.Binding) (from *scope, key string, err error) {
	var known []string
	for s, within := w.scopeOf[node], (*scope)(nil); s != nil; s, within = s.parent, s {
		var found []string
		for _, child := range s.children {
			if child == within {
				continue
			}
			own := b.Key
			if child.written[own] == nil {
				own = strings.TrimPrefix(own, child.madeKey())
			}
			if child.written[own] != nil {
				from, key, found = child, own, append(found, child.nameOf(own))
			}
			known = slices.AppendSeq(known, maps.Keys(child.written))
		}
		if len(found) > 1 {
			return nil, "", fmt.Errorf("%s gathers %q, which the views of several EventViews have; choose one of %q", b.Path, b.Key, found)
		}
		if len(found) == 1 {
			return from, key, nil
		}
	}
	for _, s := range w.scopes[1:] {
		if s.written[b.Key] != nil {
			return nil, "", fmt.Errorf("%s gathers %q from %v, so list it beside %s, in %v", b.Path, b.Key, s, s.maker.Name, s.parent)
		}
	}
	slices.Sort(known)
	return nil, "", fmt.Errorf("%s gathers %q, which no algorithm writes in a view%s", b.Path, b.Key, suggest.Nearest(b.Key, known))
}
