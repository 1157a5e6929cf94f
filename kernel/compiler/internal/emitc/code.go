package emitc

import (
	"cmp"
	"fmt"
	"go/token"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/athrun/athrun/kernel/compiler/internal/ir"
	"github.com/athrun/athrun/kernel/compiler/internal/prove"
)

// writer writes the statements of a kernel, or of a function if plan is nil.
type writer struct {
	*file
	plan  *prove.Plan
	fused fusedPlaces

	// In a kernel for groups:
	onGPU    bool
	phase    *ir.Phase // the one being written
	passMode string    // the mode of the loop over it, unless that is the body's

	// In a stage:
	stage    *prove.Stage
	declared map[*ir.Var]bool // at its start
}

func (w *writer) stmts(body []ir.Stmt) {
	for _, s := range body {
		if w.onGPU && w.phase == nil {
			w.between(s)
		} else {
			w.stmt(s)
		}
	}
}

// independent starts a loop over threads or indices. One that only copies is not marked, as the C compiler
// may make it a call of memcpy.
func (w *writer) independent(body []ir.Stmt) {
	mark := ""
	ir.WalkReads(body, func(e ir.Expr) {
		if e.Type() != ir.I64 && e.Type() != ir.U64 && len(ir.Operands(e)) > 0 && ir.Root(e) == e && !ir.InSlice(e) {
			mark = " " + vectorMark
		}
	})
	w.line("INDEPENDENT%s", mark)
}

// label names a label, which each loop over a phase has for itself.
func (w *writer) label(name string) string { return local(name) + w.passMode }

func (w *writer) check(s *ir.Check) {
	mode, index, length := "mode != SURE", "0", "0"
	if s.Hoisted {
		mode = "mode == CHECKED"
	}
	if s.Limit != nil {
		index, length = w.bare(s.X), w.bare(s.Limit)
	}
	site := fmt.Sprintf("failure(mode, why, %d, %s, %s)", w.plan.Site(s.Message)+1, index, length)
	action := "return " + site + ";"
	switch {
	case w.passMode == "SURE":
		return
	case w.passMode == "PROBE":
		action = fmt.Sprintf("{ odd = 1; goto %s; }", w.label(w.phase.Thread.Name))
	case w.phase != nil && w.onGPU:
		action = fmt.Sprintf("{ why->thread = %s + 1; odd = %s; goto %s; }", w.expr(w.phase.Thread), site, failLabel(w.phase))
	case w.phase != nil:
		action = fmt.Sprintf("return why->thread = %s + 1, %s;", w.expr(w.phase.Thread), site)
	}
	w.line("if (%s && %s) %s", mode, w.expr(s.Fails()), action)
}

// print records a call in the form that package launch reads.
func (w *writer) print(s *ir.Print) {
	w.need("print", func() { w.text.WriteString(printText) })
	order := "0"
	if w.phase != nil {
		order = "step << 32 | (u32)(" + w.expr(w.phase.Thread) + " + 1)"
	} else if w.plan.Group > 0 {
		order = "step << 32"
	}
	w.line("{")
	w.line("u64 *words = print(PRINTED, %d, fault(%d, flat), %s);", len(s.Words), slices.Index(w.plan.Prints, s), order)
	for i, word := range s.Words {
		w.line("if (words) words[%d] = %s;", i, w.bare(word))
	}
	w.line("}")
}

func (w *writer) stmt(s ir.Stmt) {
	switch s := s.(type) {
	case *ir.Declare:
		if w.declared[s.Var] {
			if s.Init != nil {
				w.line("%s = %s;", local(s.Var.Name), w.bare(s.Init))
			}
			return
		}
		init := "{}"
		if s.Init != nil {
			init = w.bare(s.Init)
		} else if s.Var.T.IsScalar() {
			init = "0"
		}
		w.line("%s %s = %s;", w.typeName(s.Var.T), local(s.Var.Name), init)
	case *ir.Assign:
		guard := ""
		root := ir.Root(s.Dst)
		if w.passMode == "PROBE" && (ir.InSlice(root) || w.plan.IsShared(root)) {
			return
		}
		if ir.InSlice(root) && (w.plan.Probe || w.stage != nil && w.stage.Probe) {
			guard = "if (mode != PROBE) "
		}
		w.line("%s%s = %s;", guard, w.expr(s.Dst), w.bare(s.Src))
	case *ir.Check:
		w.check(s)
	case *ir.If:
		w.line("if (%s) {", w.bare(s.Cond))
		w.stmts(s.Then)
		for len(s.Else) == 1 {
			next, ok := s.Else[0].(*ir.If)
			if !ok || w.waitsBefore(next) {
				break
			}
			s = next
			w.line("} else if (%s) {", w.bare(s.Cond))
			w.stmts(s.Then)
		}
		if len(s.Else) > 0 {
			w.line("} else {")
			w.stmts(s.Else)
		}
		w.line("}")
	case *ir.Loop:
		w.loop(s)
	case *ir.Block:
		w.line("{")
		w.stmts(s.Body)
		w.line("} %s:;", w.label(s.Label))
	case *ir.Break:
		if w.stage != nil && slices.Contains(w.stage.Exits, s.Block) {
			w.line("goto left;")
		} else {
			w.line("goto %s;", w.label(s.Block.Label))
		}
	case *ir.Return:
		switch {
		case w.stage != nil:
			w.line("{ alive = 0; goto left; }")
		case s.X == nil:
			w.line("return odd;")
		default:
			w.line("return %s;", w.bare(s.X))
		}
	case *ir.Atomic:
		if s.Tally != nil {
			tally := fmt.Sprintf("tally->t%d", slices.Index(w.plan.Tallies, s.Tally))
			w.line("if (mode == FAST || mode == SURE) %s = %s;", tally, w.bare(s.Op.Combine(&verbatim{s.X.Type(), tally}, s.X)))
			w.line("if (mode == CHECKED) %s;", w.atomic(s.Op, s.Dst, s.X))
		} else {
			w.line("%s;", w.atomic(s.Op, s.Dst, s.X))
		}
	case *ir.Cold:
		w.line("if (mode == HOPEFUL) return 1;")
		w.line("if (mode == PROBE) odd = 1;")
		w.line("if (mode <= FAST) %s = %s;", w.expr(s.Dst), w.expr(s.Call))
	case *ir.Print:
		w.print(s)
	case *ir.Phase:
		w.writePhase(s)
	case *ir.Tree:
		w.tree(s)
	}
}

func (w *writer) loop(s *ir.Loop) {
	w.barrier(s)
	switch {
	case s.Unroll && !w.waitsBefore(s):
		w.line("UNROLL for (; %s; %s = %s) {", w.bare(s.Cond), w.expr(ir.Target(s.Post[0])), w.bare(s.Post[0].(*ir.Assign).Src))
		w.stmts(s.Body)
		w.line("}")
		return
	case s.Cond == nil:
		w.line("for (;;) {")
	case s.Rolled && w.onGPU:
		w.line(`_Pragma("unroll 1") while (%s) {`, w.bare(s.Cond))
	default:
		w.line("while (%s) {", w.bare(s.Cond))
	}
	w.stmts(s.Body)
	w.stmts(s.Post)
	w.barrier(s)
	w.line("}")
}

// atomic is plain on the CPU, where each thread that shares a launch has its own copy of the slice.
func (w *writer) atomic(op ir.AtomicOp, dst, x ir.Expr) string {
	t := x.Type()
	name := "atomic_" + strings.ToLower(string(op)) + "_" + t.Name
	w.need(name, func() {
		as := t.Name
		if op != "Min" && op != "Max" {
			as = fmt.Sprint("u", t.Bits())
		}
		w.line("INLINE void %s(%s *p, %[2]s x) {", name, t.Name)
		w.line("#ifdef __CUDACC__")
		w.line("atomic%s((%s *)p, (%[2]s)x);", op, as)
		w.line("#else")
		w.line("*p = %s;", w.bare(op.Combine(&verbatim{t, "*p"}, &verbatim{t, "x"})))
		w.line("#endif")
		w.line("}")
	})
	return fmt.Sprintf("%s(&%s, %s)", name, w.expr(dst), w.bare(x))
}

// verbatim is C text that stands in an expression.
type verbatim struct {
	t    *ir.Type
	text string
}

func (v *verbatim) Type() *ir.Type { return v.t }

// expr is e in a form that can be an operand.
func (w *writer) expr(e ir.Expr) string {
	text, compound := w.format(e)
	if compound {
		return "(" + text + ")"
	}
	return text
}

// bare is e without outer parentheses.
func (w *writer) bare(e ir.Expr) string {
	text, _ := w.format(e)
	return text
}

func (w *writer) call(name string, args ...ir.Expr) string {
	var list []string
	for _, a := range args {
		list = append(list, w.bare(a))
	}
	return name + "(" + strings.Join(list, ", ") + ")"
}

func (w *writer) format(e ir.Expr) (text string, compound bool) {
	switch e := e.(type) {
	case *verbatim:
		return e.text, e.text[0] == '*'
	case *ir.Const:
		text = constant(e)
		return text, text[0] == '-'
	case *ir.Var:
		if w.onGPU && w.plan.InSharedMemory(e) {
			return "shared->" + local(e.Name), false
		}
		if w.onGPU && slices.Contains(w.plan.Small, e) {
			return fmt.Sprintf("(mode == CHECKED ? b->%s : b->%[1]s & 0x7fffffff)", local(e.Name)), false
		}
		if w.plan != nil && e.Role == ir.Param && w.plan.Assigned[e] == 0 && e.T.Size > 0 {
			return "b->" + local(e.Name), false
		}
		return local(e.Name), false
	case *ir.Len:
		return "b->" + local(e.Slice.Name) + ".len", false
	case *ir.Elem:
		text = local(e.Slice.Name) + "[" + w.bare(e.Index) + "]"
		if (w.plan.Light || w.onGPU && w.passMode == "SURE") && e.Type().IsScalar() && !w.plan.Uses[e.Slice].Write {
			text = "LOAD(" + text + ")"
		}
		return text, false
	case *ir.Member:
		return w.expr(e.X) + "." + local(e.X.Type().FieldName(e.Field)), false
	case *ir.At:
		return w.expr(e.X) + ".e[" + w.subscript(e) + "]", false
	case *ir.Unary:
		t := e.Type()
		switch {
		case e.Op == token.XOR:
			return "(" + t.Name + ")~" + w.expr(e.X), false
		case t.IsInteger():
			return w.wrap(&ir.Const{T: t}, "-", e.X), false
		}
		return e.Op.String() + w.negatable(e.X), true
	case *ir.Binary:
		return w.binary(e)
	case *ir.Convert:
		if e.X.Type().Kind == ir.Float && e.T.IsInteger() {
			return w.call(w.saturate(e.X.Type(), e.T), e.X), false
		}
		return "(" + e.T.Name + ")" + w.expr(e.X), false
	case *ir.Call:
		return w.call(w.funcName(e.Func, slices.ContainsFunc(e.Args, w.fused.mayBe)), e.Args...), false
	case *ir.Builtin:
		return w.call(w.builtin(e), e.Args...), false
	}
	panic(fmt.Sprintf("emitc: unknown expression %T", e))
}

func constant(c *ir.Const) string {
	switch t := c.T; {
	case t.Kind == ir.Float:
		text := strconv.FormatFloat(c.Float(), 'g', -1, int(t.Bits()))
		// A compiler may read a float constant as a double first.
		if wide, _ := strconv.ParseFloat(text, 64); t == ir.F32 && float32(wide) != float32(c.Float()) {
			text = strconv.FormatFloat(c.Float(), 'g', -1, 64)
		}
		if !strings.ContainsAny(text, ".e") {
			text += ".0"
		}
		if t == ir.F32 {
			text += "f"
		}
		return text
	case t == ir.I64 && c.Int() == math.MinInt64:
		return "(-9223372036854775807LL - 1)"
	case t == ir.I32 && c.Int() == math.MinInt32:
		return "(-2147483647 - 1)"
	case t == ir.I64:
		return fmt.Sprint(c.Int(), "LL")
	case t == ir.U64:
		return fmt.Sprint(c.Bits, "ULL")
	case t == ir.U32:
		return fmt.Sprint(c.Bits, "U")
	}
	return fmt.Sprint(c.Int())
}

func (w *writer) wrap(x ir.Expr, op string, y ir.Expr) string {
	t := x.Type()
	return fmt.Sprintf("WRAP%d(%s, %s, %s, %s)", max(32, t.Bits()), t.Name, w.bare(x), op, w.bare(y))
}

func (w *writer) binary(e *ir.Binary) (text string, compound bool) {
	t, op := e.X.Type(), e.Op.String()
	if e.Op == token.LAND || e.Op == token.LOR {
		op = op[:1] // the right side cannot fail, and a branch would hinder vectorising
	}
	if t.IsInteger() {
		switch e.Op {
		case token.SHL, token.SHR:
			if !e.Plain {
				return w.call(w.shift(e.Op, t, e.Y.Type()), e.X, e.Y), false
			}
			fallthrough
		case token.ADD, token.SUB, token.MUL:
			if e.Op != token.SHR && t != ir.U32 && t != ir.U64 {
				return w.wrap(e.X, op, e.Y), false
			}
		case token.QUO, token.REM:
			if c, ok := e.Y.(*ir.Const); t.Kind == ir.Signed && (!ok || c.Int() == -1) {
				return w.call(w.divide(e.Op, t), e.X, e.Y), false
			}
		case token.AND_NOT:
			return w.expr(e.X) + " & (" + t.Name + ")~" + w.expr(e.Y), true
		}
	}
	switch {
	case t.Kind == ir.Float && (e.Op == token.MUL || e.Op == token.QUO): // a division may become a product
		return "ROUNDED(" + w.negatable(e.X) + " " + op + " " + w.negatable(e.Y) + ")", false
	case e.Op == token.SUB:
		return w.expr(e.X) + " - " + w.negatable(e.Y), true
	}
	return w.expr(e.X) + " " + op + " " + w.expr(e.Y), true
}

// The functions below define, on first use, an operation on which C and Go differ.

func (w *writer) define(name string, result *ir.Type, params, body string) string {
	return w.need(name, func() { w.line("INLINE %s %s(%s) { return %s; }", result.Name, name, params, body) })
}

func (w *writer) shift(op token.Token, t, count *ir.Type) string {
	name := "shl"
	body := fmt.Sprintf("n < %d ? WRAP%d(%s, a, <<, n) : 0", t.Bits(), max(32, t.Bits()), t.Name)
	if op == token.SHR {
		name, body = "shr", fmt.Sprintf("n < %d ? a >> n : 0", t.Bits())
		if t.Kind == ir.Signed {
			body = fmt.Sprintf("a >> (n < %d ? n : %d)", t.Bits(), t.Bits()-1)
		}
	}
	return w.define(name+"_"+t.Name+"_"+count.Name, t, t.Name+" a, "+count.Name+" n", body)
}

func (w *writer) divide(op token.Token, t *ir.Type) string {
	params := t.Name + " a, " + t.Name + " b"
	if op == token.REM {
		return w.define("rem_"+t.Name, t, params, "b == -1 ? 0 : a % b")
	}
	return w.define("div_"+t.Name, t, params, "b == -1 ? "+w.wrap(&ir.Const{T: t}, "-", &verbatim{t, "a"})+" : a / b")
}

func (w *writer) saturate(from, to *ir.Type) string {
	float := func(v float64) string { return constant(&ir.Const{T: from, Bits: math.Float64bits(v)}) }
	low, beyond := float(float64(to.Min())), float(2*float64(to.Max()/2+1))
	body := fmt.Sprintf("a >= %s ? %s : a > %s ? (%s)a : a <= %[3]s ? %[5]s : 0",
		beyond, constant(&ir.Const{T: to, Bits: to.Max()}), low, to.Name, constant(&ir.Const{T: to, Bits: uint64(to.Min())}))
	name := from.Name + "_to_" + to.Name
	return w.need(name, func() {
		w.line("#ifdef __CUDACC__")
		w.line("INLINE %s %s(%s a) { return %s; }", to.Name, name, from.Name, cmp.Or(saturateOnGPU(from, to), body))
		w.line("#else")
		w.line("INLINE %s %s(%s a) { return %s; }", to.Name, name, from.Name, body)
		w.line("#endif")
	})
}

// saturateOnGPU uses a GPU's own conversion, which saturates. Between 32 bits it also turns NaN into 0.
func saturateOnGPU(from, to *ir.Type) string {
	target := map[*ir.Type]string{ir.I32: "int", ir.U32: "uint", ir.I64: "ll", ir.U64: "ull"}[to]
	switch {
	case target == "":
		return ""
	case from == ir.F64:
		return "a != a ? 0 : __double2" + target + "_rz(a)"
	case to.Size == 8:
		return "a != a ? 0 : __float2" + target + "_rz(a)"
	}
	return "__float2" + target + "_rz(a)"
}

func (w *writer) builtin(e *ir.Builtin) string {
	t, name := e.T, string(e.Op)
	switch e.Op {
	case ir.Sqrt, ir.Abs, ir.Floor, ir.FMA:
		if e.Op == ir.Abs {
			name = "fabs"
		}
		if t == ir.F32 {
			name += "f"
		}
	case ir.ToBits:
		name += "_" + e.Args[0].Type().Name
	case ir.FromBits:
		name += "_" + t.Name
	case ir.Min, ir.Max:
		wins, zeros := "<", "|"
		if e.Op == ir.Max {
			wins, zeros = ">", "&"
		}
		body := "a " + wins + " b ? a : b"
		if t.Kind == ir.Float { // NaN wins, and -0 is less than 0
			body = fmt.Sprintf("a == b ? frombits_%s(bits_%[1]s(a) %s bits_%[1]s(b)) : ((a %[3]s b) | (a != a)) ? a : b", t.Name, zeros, wins)
		}
		if t.IsInteger() && t.Size < 4 {
			return w.narrowExtreme(name, t, body)
		}
		return w.define(name+"_"+t.Name, t, t.Name+" a, "+t.Name+" b", body)
	}
	return name
}

// narrowExtreme defines min or max for 8 or 16 bits. A GPU works in 32, as the assembler of CUDA 13.0 merges the
// instruction for 16 with a test of its result for equality, and then gets the test wrong.
func (w *writer) narrowExtreme(op string, t *ir.Type, body string) string {
	name := op + "_" + t.Name
	return w.need(name, func() {
		w.line("INLINE %s %s(%[1]s a, %[1]s b) {", t.Name, name)
		w.line("#ifdef __CUDACC__")
		w.line("i32 wide;")
		w.line(`asm("%s.s32 %%0, %%1, %%2;" : "=r"(wide) : "r"((i32)a), "r"((i32)b));`, op)
		w.line("return wide;")
		w.line("#else")
		w.line("return %s;", body)
		w.line("#endif")
		w.line("}")
	})
}
