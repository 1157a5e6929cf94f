package main

import "slices"

// closure writes a function literal that changes what it captures, and calls it.
func (g *generator) closure(depth int) {
	name, param := g.fresh("f"), variable{g.fresh("p"), oneOf(g, scalars...), true}
	leave, loops, outer := g.leave, g.loops, len(g.scope)
	g.line("%s := func(%s %s) %[3]s {", name, param.name, param.typ)
	g.scope, g.loops = append(g.scope, param), nil
	g.leave = func() { g.line("return %s", g.expr(param.typ, 2)) }
	g.block(depth)
	g.leave()
	g.line("}")
	g.leave, g.loops, g.scope = leave, loops, g.scope[:outer]

	result := variable{g.fresh("v"), param.typ, true}
	g.line("%s := %s", result.name, g.expr(param.typ, 2))
	if g.chance(50) {
		g.line("%s = %s(%[1]s)", result.name, name)
	} else {
		g.line("%s = applied(%s, %[1]s)", result.name, name)
	}
	g.scope = append(g.scope, result)
}

// iterate writes a loop over a function.
func (g *generator) iterate(depth int) {
	label, k, v := g.fresh("loop"), variable{g.fresh("k"), "uint8", true}, variable{g.fresh("v"), "float32", false}
	seq := "steps(4)"
	if !g.straight {
		seq = "steps(" + g.expr("uint8", 2) + " % 6)"
	}
	if g.chance(40) {
		seq = "counted(&h, " + seq + ")"
	}
	g.line("%s:\nfor %s, %s := range %s {", label, k.name, v.name, seq)
	g.loops = append(g.loops, label)
	if g.chance(50) {
		g.jump()
	}
	g.block(depth, k, v)
	g.loops = g.loops[:len(g.loops)-1]
	g.line("continue %s\n}", label)
}

// sort writes the sorting and searching of a local array. Go leaves open where a sort puts 0 and -0, so
// it holds integers.
func (g *generator) sort() {
	array, typ, size := g.fresh("a"), oneOf(g, integers...), oneOf(g, 3, 9, 40)
	at, found := variable{g.fresh("v"), "int", true}, variable{g.fresh("v"), "bool", true}
	g.line("var %s [%d]%s\nfor k := range %[1]s {", array, size, typ)
	g.line("%s[k] = %s ^ %s(k*k*7)\n}", array, g.expr(typ, 2), typ)
	if g.chance(50) {
		g.line("slices.Sort(%s[:])", array)
		g.line("%s, %s := slices.BinarySearch(%s[:], %s)", at.name, found.name, array, g.expr(typ, 1))
	} else {
		order := "func(a, b " + typ + ") int { return cmp.Compare(b, a) }"
		g.line("slices.SortFunc(%s[:], %s)", array, order)
		g.line("%s, %s := slices.BinarySearchFunc(%s[:], %s, %s)", at.name, found.name, array, g.expr(typ, 1), order)
	}
	g.scope = slices.Concat(g.scope, []variable{at, found, {array + "[1]", typ, true}})
}
