package main

import (
	"fmt"
	"slices"
)

// groupWriter writes a kernel for groups. Each group has items elements of each slice to itself, and
// arrays of that length. A phase writes element t of one array, and may read all of the others.
type groupWriter struct {
	*generator
	size, items int
	arrays      []variable
}

// groupKernel writes the kernel, and returns the statement that tests it.
func (g *generator) groupKernel() string {
	w := &groupWriter{generator: g, size: oneOf(g, 32, 32, 64, 96)}
	w.items = oneOf(g, w.size, w.size, 19, 110)
	groups, typ := 333/w.items, oneOf(g, numbers...)
	dims, option, space, index := 1, "", fmt.Sprint(groups), "index := g.Index()"
	switch g.r.IntN(5) {
	case 0:
		dims, option, space = 2, " 2d", fmt.Sprintf("3, %d", groups/3)
		index = "x, y := g.XY()\nindex := y*3 + x"
	case 1:
		rows := min(2, groups/3)
		dims, option, space = 3, " 3d", fmt.Sprintf("%d, %d, 3", groups/3/rows, rows)
		index = fmt.Sprintf("x, y, z := g.XYZ()\nindex := (x*%d+y)*3 + z", rows)
	}
	g.line("\n//athrun:kernel%s group=%d", option, w.size)
	g.line("func %s(g kernel.Group, hash []uint32, out []%s, in []%[2]s, by %[2]s) {", g.name, typ)
	g.line("%s\nfirst := index * %d\nvar h, count uint32\nmine := out[first:][:%[2]d]", index, w.items)
	g.scope = []variable{{"first", "int", false}, {"h", "uint32", false}, {"by", typ, true}}
	g.inputs = []variable{{name: "in", typ: typ}}
	w.arrays = []variable{{name: "mine", typ: typ}}
	for range 1 + g.r.IntN(3) {
		array := variable{name: g.fresh("shared"), typ: oneOf(g, numbers...)}
		g.line("var %s [%d]%s", array.name, w.items, array.typ)
		w.arrays = append(w.arrays, array)
	}
	for range 3 + g.r.IntN(4) {
		w.step(2)
	}
	g.line("for t := range g.Range(%d) {\nh := h + count", w.items)
	for _, array := range w.arrays {
		g.fold([]variable{{array.name + "[t]", array.typ, false}})
	}
	g.line("hash[first+t] = h\n}\n}")
	return g.test("", dims, fmt.Sprintf("%s, of[uint32](r), of[%s](r), of[%[2]s](r), one[%[2]s](r)", space, typ))
}

// step writes something that the whole group does.
func (w *groupWriter) step(depth int) {
	array, kinds := oneOf(w.generator, w.arrays...), 10
	if depth == 0 {
		kinds = 8
	}
	part := array.name + oneOf(w.generator, "[:]", "[:]", "[3:]", "[h%16:]")
	switch w.r.IntN(kinds) {
	case 0:
		w.foldIn(array.typ, fmt.Sprintf("group.%s(g, %s)", oneOf(w.generator, "Sum", "Sum", "Min", "Max", "Scan"), part))
	case 1:
		if slices.Contains(integers, array.typ) && w.chance(50) {
			w.line("group.SortFunc(g, %s, func(a, b %s) int { return cmp.Compare(b, a) })", part, array.typ)
		} else {
			w.line("group.Sort(g, %s)", part)
		}
	case 2:
		w.line("%s[h%%%d] = %s", array.name, w.items, w.outsideExpr(array.typ))
	case 3:
		w.foldIn(array.typ, fmt.Sprintf("%s[h%%%d]", array.name, w.items))
		w.line("h += count\ncount = h >> 9")
		w.print()
	case 8:
		w.line("for range 1 + h%%3 {")
		w.steps(depth - 1)
		w.line("if h&7 == 0 {\n%s\n}", oneOf(w.generator, "break", "continue", "return"))
		w.steps(depth - 1)
		w.line("}")
	case 9:
		w.line("if h&4 == 0 {")
		w.steps(depth - 1)
		w.line("}")
	default:
		w.phase(array)
	}
}

func (w *groupWriter) steps(depth int) {
	for range 1 + w.r.IntN(2) {
		w.step(depth)
	}
}

// outsideExpr is an expression between phases, where there is no index i.
func (w *groupWriter) outsideExpr(typ string) string {
	inputs := w.inputs
	w.inputs = nil
	defer func() { w.inputs = inputs }()
	return w.expr(typ, 2)
}

func (w *groupWriter) foldIn(typ, value string) {
	v := variable{w.fresh("v"), typ, false}
	w.line("%s := %s", v.name, value)
	w.fold([]variable{v})
}

func (w *groupWriter) phase(written variable) {
	over := fmt.Sprintf("g.Range(%d)", w.items)
	switch {
	case w.chance(15):
		over = fmt.Sprintf("g.Range(%d - int(h%%4))", w.items)
	case w.items == w.size:
		over = "g.Threads()"
	}
	label := w.fresh("phase")
	w.line("%s:\nfor t := range %s {\ni, seed := first+t, h", label, over)

	outer := w.scope
	w.scope = []variable{{"i", "int", false}, {"seed", "uint32", false}, {"by", w.inputs[0].typ, false}, {"in[i]", w.inputs[0].typ, false}}
	for _, array := range w.arrays {
		at := "t"
		if array != written && w.chance(50) {
			at = fmt.Sprintf("(t*7+1)%%%d", w.items)
		}
		w.scope = append(w.scope, variable{array.name + "[" + at + "]", array.typ, array == written})
	}
	w.leave = func() { w.line("continue %s", label) }
	w.body(w.r.IntN(3))
	w.line("%s[t] = %s + %s((h+seed+uint32(i))%%64)", written.name, w.expr(written.typ, 2), written.typ)
	w.print()
	if w.chance(25) {
		w.line("atomic.%s(&count, h)", oneOf(w.generator, "Add", "Xor", "Max"))
	}
	w.line("continue %s\n}", label)
	w.scope = slices.Clip(outer)
}
