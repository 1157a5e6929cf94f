package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

var (
	integers = []string{"int8", "int16", "int32", "int64", "int", "uint8", "uint16", "uint32", "uint64", "uint"}
	floats   = []string{"float32", "float64"}
	numbers  = slices.Concat(integers, floats, floats, floats)
	scalars  = append([]string{"bool"}, numbers...)
)

// variable is a place that the code being written can name.
type variable struct {
	name, typ string
	writable  bool
}

// helper is a function of scalars.
type helper struct {
	name            string
	params, results []string
}

// generator writes one random kernel with its helpers. Its programs are valid
// Go whose every result the language defines, and no index touches what another
// writes.
type generator struct {
	r    *rand.Rand
	name string
	text strings.Builder

	straight bool // it keeps to what can vectorise
	inStep   bool // its loops have variable length, but the indices may run them in step
	risky    bool // it may fail a check
	prints   bool // it may print
	helpers  []helper

	scope  []variable
	inputs []variable // read-only slices; nil in a helper
	leave  func()     // writes a return
	loops  []string   // labels
	names  int
}

func oneOf[T any](g *generator, list ...T) T { return list[g.r.IntN(len(list))] }

func (g *generator) chance(percent int) bool { return g.r.IntN(100) < percent }

func (g *generator) line(format string, args ...any) { fmt.Fprintf(&g.text, format+"\n", args...) }

func (g *generator) fresh(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

func (g *generator) addRecord(name string, writable bool) {
	for _, f := range [][2]string{{"flag", "bool"}, {"wide", "float64"}, {"tiny", "int8"}, {"list[2]", "float32"}, {"word", "uint16"}, {"big", "int64"}} {
		g.scope = append(g.scope, variable{name + "." + f[0], f[1], writable})
	}
}

// kernel writes the kernel, and returns the statement that tests it.
func (g *generator) kernel() string {
	g.straight, g.risky, g.prints = g.chance(55), g.chance(15), g.chance(15)
	if g.chance(50) {
		g.helper()
	}
	if g.chance(25) {
		return g.groupKernel()
	}
	dims, option, space, params := 1, "", "n", "i int"
	switch g.r.IntN(12) {
	case 0:
		dims, option, space, params = 2, " 2d", "37, 9", "x, y int"
	case 1:
		dims, option, space, params = 3, " 3d", "37, 3, 3", "x, y, z int"
	}
	args := ""
	param := func(name, typ, arg string) { params, args = params+", "+name+" "+typ, args+", "+arg }
	slice := func(name, elem string) { param(name, "[]"+elem, "of["+elem+"](r)") }
	out, counter := oneOf(g, scalars...), oneOf(g, "int32", "uint32", "int64", "uint64")
	g.scope = []variable{{"i", "int", false}, {"out[i]", out, true}}
	slice("hash", "uint32")
	slice("out", out)
	slice("counts", counter)
	for range 1 + g.r.IntN(3) {
		in := variable{name: g.fresh("in"), typ: oneOf(g, scalars...)}
		slice(in.name, in.typ)
		g.inputs, g.scope = append(g.inputs, in), append(g.scope, variable{in.name + "[i]", in.typ, false})
	}
	if !g.straight {
		slice("records", "record")
		g.addRecord("records[i]", true)
	}
	by := variable{"by", oneOf(g, scalars...), true}
	param(by.name, by.typ, "one["+by.typ+"](r)")
	param("config", "record", "one[record](r)")
	g.scope = append(g.scope, by)
	g.addRecord("config", g.chance(50))

	// The instance of a generic kernel, whose type parameter has a method.
	generic, instance := "", ""
	if g.chance(20) {
		stirrer := oneOf(g, "doubler", "shifter")
		generic, instance = "[S stirrer]", "["+stirrer+"]"
		param("stir", "S", "one["+stirrer+"](r)")
		g.line("\nvar _ = %s%s", g.name, instance)
	}
	// A struct of slices, of which the test holds the twin.
	paired := g.chance(30)
	if paired {
		param("pair", "columns", "ofColumns(r)")
		g.inputs = append(g.inputs, variable{name: "pair.a", typ: "float32"}, variable{name: "pair.inner.b", typ: "int16"})
		g.scope = append(g.scope, variable{"pair.at(i)", "float32", false}, variable{"pair.inner.by", "int16", true})
	}

	g.line("\n//athrun:kernel%s", option)
	g.line("func %s%s(%s) {", g.name, generic, params)
	g.line("%s", []string{"", "i := y*37 + x", "i := (z*3+y)*37 + x"}[dims-1])
	if paired && g.chance(50) {
		g.line("tail := columns{pair.a[i:], scaled{b: pair.inner.b[i:], by: 3}}\n_ = tail")
		g.scope = append(g.scope, variable{"tail.at(0)", "float32", false}, variable{"tail.inner.by", "int16", true})
	}
	g.leave = func() { g.line("hash[i] = h\nreturn") }
	g.body(2 + g.r.IntN(4))
	if g.straight && g.chance(40) {
		g.inStep = true
		g.loop(0)
	}
	if generic != "" {
		g.line("h = stirred(stir, h)")
	}
	for range g.r.IntN(3) {
		// Each operation has elements of its own.
		op := g.r.IntN(6)
		at := fmt.Sprint(op * 8)
		if !g.straight {
			at += " + " + g.expr("uint8", 1) + "%8"
		}
		g.line("if %s {\natomic.%s(&counts[%s], %s)\n}", g.expr("bool", 1), []string{"Add", "Min", "Max", "And", "Or", "Xor"}[op], at, g.expr(counter, 2))
	}
	g.print()
	g.line(oneOf(g, "out[i] = %s", "sink["+out+"]{out}.put(i, %s)"), g.expr(out, 3))
	g.line("hash[i] = h\n}")
	return g.test(instance, dims, space+args)
}

// test returns the statement that compares the kernel's forms.
func (g *generator) test(instance string, dims int, args string) string {
	return fmt.Sprintf("try(%q, func(t *testing.T, r *rand.Rand) error {\nreturn c.Forms(%[1]s%[2]s, %[1]sCPU%[2]s, %[1]sTask%[2]s).Run(t, %d, %s)\n})\n", g.name, instance, dims, args)
}

func (g *generator) helper() {
	h := helper{name: g.fresh(g.name + "helper")}
	g.scope = nil
	var params []string
	for range 1 + g.r.IntN(3) {
		p := variable{g.fresh("p"), oneOf(g, scalars...), true}
		g.scope, h.params, params = append(g.scope, p), append(h.params, p.typ), append(params, p.name+" "+p.typ)
	}
	for range 1 + g.r.IntN(2) {
		h.results = append(h.results, oneOf(g, scalars...))
	}
	g.line("\nfunc %s(%s) (uint32, %s) {", h.name, strings.Join(params, ", "), strings.Join(h.results, ", "))
	g.leave = func() { g.line("return h, %s", g.exprs(h.results)) }
	g.body(2)
	g.leave()
	g.line("}")
	g.helpers = append(g.helpers, h)
}

// body starts the hash h, into which every local variable is folded in the end.
func (g *generator) body(statements int) {
	g.line("var h uint32\nvar local record")
	g.scope = append(g.scope, variable{"h", "uint32", false})
	first := len(g.scope)
	for _, typ := range floats {
		g.declare(typ)
	}
	g.addRecord("local", true)
	start := g.text.Len()
	for range statements {
		g.stmt(1 + g.r.IntN(2))
	}
	code := g.text.String()[start:]
	g.line("_ = local")
	g.fold(slices.DeleteFunc(slices.Clone(g.scope[first:]), func(v variable) bool {
		return strings.HasPrefix(v.name, "local.") && !strings.Contains(code, v.name[:len("local.big")]) && !strings.Contains(code, "bump") && !strings.Contains(code, "either")
	}))
}

func (g *generator) declare(typ string) {
	v := variable{g.fresh("v"), typ, true}
	g.line("%s := %s", v.name, g.expr(typ, 3))
	g.scope = append(g.scope, v)
}

func (g *generator) fold(list []variable) {
	for _, v := range list {
		switch {
		case v.typ == "bool":
			g.line("h = mix(h, number(%s))", v.name)
		case slices.Contains(floats, v.typ):
			g.line("h = mixFloat(h, float64(%s))", v.name)
		default:
			g.line("h = mix(h, uint64(%s))", v.name)
		}
	}
}

// block writes statements in a scope of their own, which starts with given.
func (g *generator) block(depth int, given ...variable) {
	outer := len(g.scope)
	g.scope = append(g.scope, given...)
	for range 1 + g.r.IntN(2) {
		g.stmt(depth)
	}
	g.fold(g.scope[outer:])
	g.scope = g.scope[:outer]
}

func (g *generator) target() variable {
	for {
		if v := oneOf(g, g.scope...); v.writable {
			return v
		}
	}
}

func (g *generator) stmt(depth int) {
	kinds := 15
	if depth == 0 {
		kinds = 8
	}
	switch v := g.target(); g.r.IntN(kinds) {
	case 0, 1:
		g.declare(oneOf(g, scalars...))
	case 2:
		op := ""
		if v.typ != "bool" {
			op = oneOf(g, "", "+", "-", "*")
		}
		g.line("%s %s= %s", v.name, op, g.expr(v.typ, 3))
	case 3:
		w := g.target()
		g.line("%s, %s = %s", v.name, w.name, g.exprs([]string{v.typ, w.typ}))
	case 4:
		g.call()
	case 5:
		old, value := g.fresh("v"), g.fresh("v")
		g.line("%s := %s\n%s := exchange(&%s, %[1]s)", value, g.expr(v.typ, 2), old, v.name)
		g.scope = append(g.scope, variable{old, v.typ, false})
	case 6:
		if g.chance(30) {
			g.line("local = either(%s, local, record{wide: %s, word: %s})", g.expr("bool", 1), g.expr("float64", 2), g.expr("uint16", 1))
		} else if g.straight {
			g.line("local.list = [4]float32{1: %s, local.list[1]}", g.expr("float32", 2))
		} else {
			g.line("local.list[%s&3] += %s", g.expr(oneOf(g, integers...), 1), g.expr("float32", 2))
			g.line("h ^= uint32(local.bump(int64(h)) - 2*local.bump(int64(h>>3)))")
		}
	case 7:
		g.jump()
	case 8, 9:
		g.line("if %s {", g.expr("bool", 2))
		if g.block(depth - 1); g.chance(50) {
			g.line("} else {")
			g.block(depth - 1)
		}
		g.line("}")
	case 10:
		g.switchStmt(depth - 1)
	case 11:
		if g.straight || g.chance(50) {
			g.closure(depth - 1)
		} else {
			g.sort()
		}
	case 12:
		g.iterate(depth - 1)
	default:
		g.loop(depth - 1)
	}
}

func (g *generator) call() {
	if len(g.helpers) == 0 {
		g.declare(oneOf(g, floats...))
		return
	}
	h := oneOf(g, g.helpers...)
	args := g.exprs(h.params)
	var names []string
	for _, typ := range append([]string{"uint32"}, h.results...) {
		names = append(names, g.fresh("v"))
		g.scope = append(g.scope, variable{names[len(names)-1], typ, true})
	}
	g.line("%s := %s(%s)", strings.Join(names, ", "), h.name, args)
}

// print writes a call that some indices reach, if the kernel may print.
func (g *generator) print() {
	if !g.prints {
		return
	}
	call := oneOf(g, `Println("h",`, `Printf("%v: %v, %5v;", "h",`)
	g.line("if h%%8 == 0 {\nfmt.%s h, %s)\n}", call, g.expr(oneOf(g, scalars...), 1))
}

func (g *generator) jump() {
	g.line("if %s && h&7 == 1 {", g.expr("bool", 1))
	if len(g.loops) > 0 {
		g.line("%s %s", oneOf(g, "break", "continue"), oneOf(g, "", oneOf(g, g.loops...)))
	} else {
		g.leave()
	}
	g.line("}")
}

func (g *generator) switchStmt(depth int) {
	g.line("switch %s & 7 {", g.expr(oneOf(g, integers...), 2))
	clauses := []string{"case 0, 5:", "case 2:", "default:"}
	g.r.Shuffle(len(clauses), func(i, j int) { clauses[i], clauses[j] = clauses[j], clauses[i] })
	for i, clause := range clauses {
		g.line("%s", clause)
		if g.block(depth); i < len(clauses)-1 && g.chance(25) {
			g.line("fallthrough")
		}
	}
	g.line("}")
}

func (g *generator) loop(depth int) {
	label, k := g.fresh("loop"), variable{g.fresh("k"), "int", false}
	kinds := 3
	if !g.straight {
		kinds = 4 + min(1, len(g.inputs))
	}
	kind := g.r.IntN(kinds)
	if g.inStep {
		kind = oneOf(g, 3, -1)
	}
	switch kind {
	case -1:
		in := oneOf(g, g.inputs...)
		k.typ = in.typ
		g.line("%s:\nfor _, %s := range %s[:len(%[3]s)/64] {", label, k.name, in.name)
	case 0:
		g.line("%s:\nfor %s := range 3 {", label, k.name)
	case 1:
		g.line("%s:\nfor %s := 3; %[2]s > 0; %[2]s -= 2 {", label, k.name)
	case 2:
		k.typ = "float32"
		g.line("%s:\nfor _, %s := range local.list {", label, k.name)
	case 3:
		k.typ = "uint8"
		g.line("%s:\nfor %s := range %s %% 6 {", label, k.name, g.expr(k.typ, 2))
	default:
		in := oneOf(g, g.inputs...)
		k.typ = in.typ
		g.line("%s:\nfor _, %s := range window(%s, %s) {", label, k.name, in.name, g.expr("uint16", 1))
	}
	g.loops = append(g.loops, label)
	g.block(depth, k)
	g.loops = g.loops[:len(g.loops)-1]
	g.line("if false {\ncontinue %s\n}\n}", label)
}

func (g *generator) exprs(types []string) string {
	var list []string
	for _, typ := range types {
		list = append(list, g.expr(typ, 2))
	}
	return strings.Join(list, ", ")
}

// expr returns an operand that is never constant, so that Go does not refuse it for overflow.
func (g *generator) expr(typ string, depth int) string {
	if depth <= 0 || g.chance(15) {
		v := oneOf(g, g.scope...)
		for range 6 {
			if v.typ != typ {
				v = oneOf(g, g.scope...)
			}
		}
		return convert(v.name, v.typ, typ)
	}
	operand := func(typ string) string { return g.expr(typ, depth-1) }
	switch {
	case g.chance(12):
		from := oneOf(g, numbers...)
		return convert(operand(from), from, typ)
	case g.inputs != nil && !g.straight && g.chance(4), g.inputs != nil && g.chance(1):
		in := oneOf(g, g.inputs...)
		if g.chance(30) {
			return convert(fmt.Sprintf("guarded(%s, int(%s))", in.name, operand("int16")), in.typ, typ)
		}
		if g.risky {
			return convert(fmt.Sprintf("%s[i+int(%s&1)]", in.name, operand("uint8")), in.typ, typ)
		}
		return convert(fmt.Sprintf("%s[%s]", in.name, operand("uint8")), in.typ, typ)
	case typ == "bool":
		if g.chance(35) {
			return fmt.Sprintf("(%s %s %s%s)", operand(typ), oneOf(g, "&&", "||", "!="), oneOf(g, "", "!"), operand(typ))
		}
		typ = oneOf(g, numbers...)
		return fmt.Sprintf("(%s %s %s)", operand(typ), oneOf(g, "<", "<=", ">", ">=", "==", "!="), g.right(typ, depth))
	case g.chance(10):
		return fmt.Sprintf("%s(%s, %s)", oneOf(g, "min", "max"), operand(typ), g.right(typ, depth))
	case slices.Contains(floats, typ):
		switch {
		case g.chance(12):
			return "(" + oneOf(g, "kmath.Sqrt", "kmath.Abs", "kmath.Floor", "-") + "(" + operand(typ) + "))"
		case g.chance(8):
			return fmt.Sprintf("kmath.FMA(%s, %s, %s)", operand(typ), g.right(typ, depth), operand(typ))
		case g.chance(4):
			return "kmath." + oneOf(g, "Exp", "Log", "Sin", "Tanh", "Cosh") + "(" + operand(typ) + ")"
		}
		return fmt.Sprintf("(%s %s %s)", operand(typ), oneOf(g, "+", "-", "*", "*", "/"), g.right(typ, depth))
	}
	switch g.r.IntN(8) {
	case 0:
		return "(" + oneOf(g, "-", "^") + operand(typ) + ")"
	case 1:
		count := oneOf(g, "3", "31", "64", operand("uint8"), "("+operand("int32")+" & 63)")
		if g.risky && g.chance(20) {
			count = operand("int8")
		}
		return fmt.Sprintf("(%s %s %s)", operand(typ), oneOf(g, "<<", ">>"), count)
	case 2:
		divisor := oneOf(g, "7", "16")
		if !g.straight {
			divisor = oneOf(g, divisor, "("+operand(typ)+" | 1)")
		}
		if g.risky && g.chance(30) {
			divisor = operand(typ)
		}
		return fmt.Sprintf("(%s %s %s)", operand(typ), oneOf(g, "/", "%"), divisor)
	}
	return fmt.Sprintf("(%s %s %s)", operand(typ), oneOf(g, "+", "-", "*", "+", "*", "&", "|", "^", "&^"), g.right(typ, depth))
}

// right returns a right-hand operand, which may be a constant.
func (g *generator) right(typ string, depth int) string {
	switch {
	case g.chance(70):
		return g.expr(typ, depth-1)
	case slices.Contains(floats, typ):
		return oneOf(g, "0", "1", "-1", "2", "3", "0.1", "1e-40", "3e38", fmt.Sprint(g.r.NormFloat64()))
	case typ[0] == 'u':
		return oneOf(g, "0", "1", "100", "^"+typ+"(0)")
	}
	return oneOf(g, "0", "-1", "127", "-128")
}

func convert(x, from, to string) string {
	switch {
	case from == to:
		return x
	case to == "bool":
		return "(" + x + " > 1)"
	case from == "bool":
		x = "number(" + x + ")"
	case slices.Contains(floats, from) && !slices.Contains(floats, to):
		x = "tame(" + x + ")"
	}
	return to + "(" + x + ")"
}
