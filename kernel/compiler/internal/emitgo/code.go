package emitgo

import (
	"cmp"
	"fmt"
	"go/token"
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
	read  map[*ir.Var]bool
	phase *ir.Phase // the one being written
}

func (f *file) newWriter(plan *prove.Plan, body []ir.Stmt) *writer {
	w := &writer{file: f, plan: plan, read: map[*ir.Var]bool{}}
	ir.WalkReads(body, func(e ir.Expr) {
		if v, ok := e.(*ir.Var); ok {
			w.read[v] = true
		}
	})
	return w
}

// define declares a variable, which Go insists is used.
func (w *writer) define(v *ir.Var, value string) {
	if value == "" {
		w.line("var %s %s", v.Name, w.typeName(v.T))
	} else {
		w.line("%s := %s", v.Name, value)
	}
	if !w.read[v] {
		w.line("_ = %s", v.Name)
	}
}

func (w *writer) stmts(body []ir.Stmt) {
	for _, s := range body {
		w.watch(s)
		w.stmt(s)
	}
}

// watch reports a statement's accesses to checking mode.
func (w *writer) watch(s ir.Stmt) {
	if _, isTree := s.(*ir.Tree); isTree || w.plan == nil {
		return
	}
	for _, e := range ir.Reads(s) {
		w.watchReads(e)
	}
	switch s := s.(type) {
	case *ir.Assign:
		w.touch(s.Dst, "write")
	case *ir.Atomic:
		w.touch(s.Dst, string(s.Op))
	}
}

func (w *writer) watchReads(e ir.Expr) {
	for _, place := range ir.Places(e, func(root ir.Expr) bool { return ir.InSlice(root) || w.plan.IsShared(root) }) {
		w.touch(place, "read")
	}
}

func (w *writer) touch(place ir.Expr, how string) {
	test := func(function, memory, actor, message string, index ir.Expr) {
		w.line("if len(mode) > 0 && %s.%s(watch, %s, &%s, %q, %s) {", w.use(abiPath), function, memory, w.expr(place), how, actor)
		w.fail(message, index, ir.Int(0))
		w.line("}")
	}
	const problem = "another %s touches %s too, and one of them writes it"
	switch root := ir.Root(place).(type) {
	case *ir.Elem:
		memory, element := fmt.Sprint(w.position(root.Slice), ", ", root.Slice.Name), root.Slice.Label+"[{index}]"
		other := "index"
		if w.plan.Group > 0 {
			other = "group"
		}
		test("Conflict", memory, "flat", root.Where.Message(fmt.Sprintf(problem, other, element)), root.Index)
		if w.phase != nil {
			test("ThreadConflict", memory, w.phase.Thread.Name, root.Where.Message(fmt.Sprintf(problem, "thread of the phase", element)), root.Index)
		}
	case *ir.Var:
		if w.phase == nil || !w.plan.IsShared(root) {
			return
		}
		where, element, index := w.phase.Where, root.Name, ir.Expr(ir.Int(0))
		if outermost := ir.FirstElement(place); outermost != nil {
			where, element, index = cmp.Or(outermost.Where, where), element+"[{index}]", outermost.Index
		}
		memory := fmt.Sprint(slices.Index(w.plan.Shared, root), ", &", root.Name)
		test("SharedConflict", memory, w.phase.Thread.Name, where.Message(fmt.Sprintf(problem, "thread of the phase", element)), index)
	}
}

// fail writes the return of a fault, whose message may mention an index and a length.
func (w *writer) fail(message string, index, length ir.Expr) {
	if w.phase != nil {
		w.line("_record.Thread = %s + 1", w.phase.Thread.Name)
	}
	w.line("return %s.Fail(_record, %d, flat, %s, %s)", w.use(abiPath), w.plan.Site(message), w.bare(index), w.bare(length))
}

func (w *writer) writePhase(s *ir.Phase) {
	w.line("if len(mode) > 0 {\nwatch.StartPhase()\n}")
	w.countStep()
	w.line("for %s := range %s {\n_ = %[1]s", s.Thread.Name, w.typed(s.Count))
	w.phase = s
	w.stmts(s.Body)
	w.phase = nil
	w.line("}")
	w.countStep()
}

// countStep keeps the count by which printed lines are put in order.
func (w *writer) countStep() {
	if w.plan.Prints != nil {
		w.line("_step++")
	}
}

func (w *writer) tree(s *ir.Tree) {
	lanes := &ir.Var{Name: "_lanes", T: &ir.Type{Kind: ir.Array, Elem: s.Dst.T, Len: ir.Lanes}}
	at := func(index string) ir.Expr { return &ir.At{X: lanes, Index: &ir.Var{Name: index, T: ir.I64}} }
	w.line("{\nvar _lanes %s", w.typeName(lanes.T))
	w.line("for %s := range int64(%d) {", s.Lane.Name, ir.Lanes)
	w.watchReads(s.X)
	w.line("_lanes[%s] = %s\n}", s.Lane.Name, w.bare(s.X))
	w.line("for _half := %d; _half > 0; _half /= 2 {\nfor _l := range _half {", ir.Lanes/2)
	w.line("_lanes[_l] = %s\n}\n}", w.bare(s.Op.Combine(at("_l"), at("_l+_half"))))
	w.line("%s = _lanes[0]\n}", s.Dst.Name)
}

func (w *writer) print(s *ir.Print) {
	thread := "0"
	if w.phase != nil {
		thread = w.phase.Thread.Name + "+1"
	}
	words := ""
	for _, word := range s.Words {
		words += ", " + w.bare(word)
	}
	w.line("%s.Printf(_record, %d, flat, _step, %s%s)", w.use(abiPath), slices.Index(w.plan.Prints, s), thread, words)
}

func (w *writer) position(s *ir.Slice) int {
	for i, other := range w.plan.Slices() {
		if s == other {
			return i
		}
	}
	panic("emitgo: a slice of another kernel")
}

func (w *writer) stmt(s ir.Stmt) {
	switch s := s.(type) {
	case *ir.Declare:
		if s.Init == nil {
			w.define(s.Var, "")
		} else {
			w.define(s.Var, w.typed(s.Init))
		}
	case *ir.Assign:
		w.line("%s = %s", w.expr(s.Dst), w.bare(s.Src))
	case *ir.Cold:
		w.line("%s = %s", s.Dst.Name, w.bare(s.Call))
	case *ir.Atomic: // each goroutine that shares a launch has its own copy of the slice
		w.line("%s = %s", w.expr(s.Dst), w.bare(s.Op.Combine(s.Dst, s.X)))
	case *ir.Check:
		w.line("if %s {", w.bare(s.Fails()))
		if s.Limit != nil {
			w.fail(s.Message, s.X, s.Limit)
		} else {
			w.fail(s.Message, ir.Int(0), ir.Int(0))
		}
		w.line("}")
	case *ir.If:
		w.line("if %s {", w.bare(s.Cond))
		w.stmts(s.Then)
		if len(s.Else) > 0 {
			w.line("} else {")
			w.stmts(s.Else)
		}
		w.line("}")
	case *ir.Loop:
		if s.Cond == nil {
			w.line("for {")
		} else {
			w.line("for %s {", w.bare(s.Cond))
		}
		w.stmts(s.Body)
		w.stmts(s.Post)
		w.line("}")
	case *ir.Block:
		w.line("{")
		w.stmts(s.Body)
		w.line("}\n%s:\n;", s.Label)
	case *ir.Print:
		w.print(s)
	case *ir.Phase:
		w.writePhase(s)
	case *ir.Tree:
		w.tree(s)
	case *ir.Break:
		w.line("goto %s", s.Block.Label)
	case *ir.Return:
		if s.X == nil {
			w.line("continue _index")
		} else {
			w.line("return %s", w.bare(s.X))
		}
	}
}

// expr is e in a form that can be an operand. A constant has no type.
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

// typed is bare for a place that gives a constant no type.
func (w *writer) typed(e ir.Expr) string {
	if c, ok := e.(*ir.Const); ok && c.T != ir.Bool {
		return w.typeName(c.T) + "(" + w.bare(c) + ")"
	}
	return w.bare(e)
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
	case *ir.Const:
		text = constant(e)
		return text, text[0] == '-'
	case *ir.Var:
		if w.plan != nil && e.Role == ir.Param && w.plan.Assigned[e] == 0 && e.T.Size > maxCopiedValue {
			return "block." + e.Name, false
		}
		return e.Name, false
	case *ir.Len:
		return "int64(len(" + e.Slice.Name + "))", false
	case *ir.Elem:
		return e.Slice.Name + "[" + w.bare(e.Index) + "]", false
	case *ir.Member:
		return w.expr(e.X) + "." + e.X.Type().FieldName(e.Field), false
	case *ir.At:
		return w.expr(e.X) + "[" + w.bare(e.Index) + "]", false
	case *ir.Unary:
		return e.Op.String() + w.expr(e.X), true
	case *ir.Binary:
		left := w.expr(e.X)
		if _, ok := e.X.(*ir.Const); ok && (e.Op == token.SHL || e.Op == token.SHR) {
			left = w.typed(e.X)
		}
		text = left + " " + e.Op.String() + " " + w.expr(e.Y)
		if e.Type().Kind == ir.Float && (e.Op == token.MUL || e.Op == token.QUO) {
			// The conversion forbids fusing; a division may become a product.
			return w.typeName(e.Type()) + "(" + text + ")", false
		}
		return text, true
	case *ir.Convert:
		if length, ok := e.X.(*ir.Len); ok {
			return w.typeName(e.T) + "(len(" + length.Slice.Name + "))", false
		}
		if e.X.Type().Kind == ir.Float && e.T.IsInteger() {
			return w.call(w.use(abiPath)+".Saturate["+w.typeName(e.T)+"]", e.X), false
		}
		return w.call(w.typeName(e.T), e.X), false
	case *ir.Call:
		return w.call(w.funcName(e.Func), e.Args...), false
	case *ir.Builtin:
		return w.builtin(e), false
	}
	panic(fmt.Sprintf("emitgo: unknown expression %T", e))
}

func constant(c *ir.Const) string {
	switch c.T.Kind {
	case ir.Boolean:
		return strconv.FormatBool(c.Bits != 0)
	case ir.Float:
		return strconv.FormatFloat(c.Float(), 'g', -1, int(c.T.Bits()))
	case ir.Signed:
		return fmt.Sprint(c.Int())
	}
	return fmt.Sprint(c.Bits)
}

func (w *writer) builtin(e *ir.Builtin) string {
	x := e.Args[0]
	switch e.Op {
	case ir.Min, ir.Max:
		return w.call(string(e.Op), e.Args...)
	case ir.ToBits:
		return w.call(fmt.Sprintf("%s.Float%dbits", w.use("math"), e.T.Bits()), x)
	case ir.FromBits:
		return w.call(fmt.Sprintf("%s.Float%dfrombits", w.use("math"), e.T.Bits()), x)
	case ir.FMA:
		return w.call(w.use(kmathPath)+".FMA", e.Args...)
	case ir.MulHigh:
		return w.call(w.use(abiPath)+".MulHigh", e.Args...)
	case ir.Leading:
		return "int64(" + w.call(w.use("math/bits")+".LeadingZeros64", x) + ")"
	case ir.Ones:
		return "int64(" + w.call(w.use("math/bits")+".OnesCount64", x) + ")"
	}
	name := w.use("math") + "." + strings.ToUpper(string(e.Op[:1])) + string(e.Op[1:])
	if e.T == ir.F32 {
		return "float32(" + w.call(name, &ir.Convert{T: ir.F64, X: x}) + ")"
	}
	return w.call(name, x)
}
