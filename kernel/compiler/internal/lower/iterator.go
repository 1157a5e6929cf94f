package lower

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/athrun/athrun/kernel/compiler/internal/ir"
)

// iteration is a range loop over a function. The iterator is inlined, and the loop's body is inlined
// wherever that yields. A jump out of the body stops the iterator, and is made once that has returned.
type iteration struct {
	*builder
	stmt  *ast.RangeStmt
	label string
	home  *frame    // where the loop stands
	end   *ir.Block // stands for the loop in a break

	exit   *ir.Var   // 0, or the number of the jump that ended the loop; nil until there is a jump
	jumps  int64     // so far
	before []ir.Stmt // declares what outlives the body
	after  []ir.Stmt // makes the jumps
}

func (b *builder) rangeFunc(s *ast.RangeStmt, label string) {
	it := &iteration{builder: b, stmt: s, label: label, home: b.frame, end: &ir.Block{}}
	iterator := b.callee(s.X)
	loop := b.collect(func() { iterator.call(s.X, []value{{fn: &function{call: it.call, until: it.until}}}) })
	b.splice(it.before)
	b.splice(loop)
	b.splice(it.after)
}

// call is yield for an iterator that does anything with the result.
func (it *iteration) call(at ast.Node, args []value) []value {
	var more *ir.Var
	body := it.collect(func() {
		it.block("stopped", func(stopped *ir.Block) {
			it.until(at, args, func() {
				if more == nil {
					more = it.newVar("more", ir.Bool)
				}
				it.emit(&ir.Assign{Dst: more, Src: &ir.Const{T: ir.Bool}})
				it.emit(&ir.Break{Block: stopped})
			}, false)
		})
	})
	var result ir.Expr = &ir.Const{T: ir.Bool, Bits: 1}
	if more != nil {
		it.emit(&ir.Declare{Var: more, Init: result})
		result = more
	}
	it.splice(body)
	return []value{{x: result}}
}

// until lowers the loop's body. final says that stop returns from the function that yields.
func (it *iteration) until(at ast.Node, args []value, stop func(), final bool) {
	yield := it.goTypeAt(it.home, it.stmt.X).Underlying().(*types.Signature).Params().At(0).Type()
	body := it.collect(func() {
		defer it.enter(it.home)()
		it.setRangeVars(it.stmt, func() []value {
			params := it.concrete(yield).Underlying().(*types.Signature).Params()
			var values []value
			for i, arg := range args {
				if it.stmt.Tok == token.ASSIGN {
					arg = it.keep(arg, params.At(i).Type())
				}
				values = append(values, arg)
			}
			return values
		})
		it.loopBody(it.label, it.stmt.Body, it.end)
	})
	ir.ReplaceJumps(&body, func(jump ir.Stmt) []ir.Stmt {
		return it.collect(func() {
			it.postpone(jump)
			stop()
		})
	})
	if isIterator := it.caller == it.home; it.exit != nil && (!final || !isIterator) {
		problem := &ir.Check{Rule: ir.Unreached, Message: it.where(at).Message("the iterator went on after yield had returned false")}
		it.emit(&ir.If{Cond: op(it.exit, token.NEQ, ir.Int(0)), Then: []ir.Stmt{problem}})
	}
	it.splice(body)
}

func (b *builder) goTypeAt(f *frame, e ast.Expr) types.Type {
	defer b.enter(f)()
	return b.goType(e)
}

// postpone emits what records a jump out of the body.
func (it *iteration) postpone(jump ir.Stmt) {
	if it.exit == nil {
		it.exit = it.outliving("exit", ir.I64)
	}
	it.jumps++
	it.emit(&ir.Assign{Dst: it.exit, Src: ir.Int(it.jumps)})
	if b, ok := jump.(*ir.Break); ok && b.Block == it.end {
		return
	}
	if r, ok := jump.(*ir.Return); ok && r.X != nil {
		result := it.outliving("result", r.X.Type())
		it.emit(&ir.Assign{Dst: result, Src: r.X})
		jump = &ir.Return{X: result}
	}
	it.after = append(it.after, &ir.If{Cond: op(it.exit, token.EQL, ir.Int(it.jumps)), Then: []ir.Stmt{jump}})
}

func (it *iteration) outliving(name string, t *ir.Type) *ir.Var {
	v := it.newVar(name, t)
	it.before = append(it.before, &ir.Declare{Var: v})
	return v
}

// yieldOrLeave lowers s if it has the usual form "if a && !yield(x) { return }", so that a break in the
// loop's body becomes one jump, as it is in a loop written out. It reports whether it did.
func (b *builder) yieldOrLeave(s *ast.IfStmt) bool {
	if s.Else != nil || len(s.Body.List) != 1 {
		return false
	}
	_, returns := s.Body.List[0].(*ast.ReturnStmt)
	if _, branches := s.Body.List[0].(*ast.BranchStmt); !returns && !branches {
		return false
	}
	var guard ast.Expr
	last := ast.Unparen(s.Cond)
	if both, ok := last.(*ast.BinaryExpr); ok && both.Op == token.LAND {
		guard, last = both.X, ast.Unparen(both.Y)
	}
	negated, ok := last.(*ast.UnaryExpr)
	if !ok || negated.Op != token.NOT {
		return false
	}
	call, ok := ast.Unparen(negated.X).(*ast.CallExpr)
	if !ok {
		return false
	}
	name, _ := ast.Unparen(call.Fun).(*ast.Ident)
	yield := b.vars[b.info.Uses[name]].fn
	if yield == nil || yield.until == nil {
		return false
	}
	run := func() {
		b.order(call)
		yield.until(call, b.values(call.Args, false), func() { b.stmts(s.Body.List) }, returns)
	}
	if guard == nil {
		run()
	} else {
		b.choose(b.head(guard), run, func() {})
	}
	return true
}
