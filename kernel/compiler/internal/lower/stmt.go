package lower

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/athrun/athrun/kernel/compiler/internal/ir"
)

// target is a loop or switch that break or continue can name.
type target struct {
	label     string
	end, next *ir.Block // next is nil for a switch
}

func (b *builder) stmts(list []ast.Stmt) {
	ended := ir.Ends(*b.out) // then a helper's body is still needed for its results
	for _, s := range list {
		if b.stmt(s, ""); !ended && ir.Ends(*b.out) {
			return
		}
	}
}

// order sets b.ordered for the expressions of one statement.
func (b *builder) order(n ast.Node) {
	b.ordered = false
	ast.Inspect(n, func(n ast.Node) bool {
		if call, ok := n.(*ast.CallExpr); ok && b.mayHaveEffects(call) {
			b.ordered = true
		}
		return !b.ordered
	})
}

// head lowers the condition or tag of a statement.
func (b *builder) head(e ast.Expr) ir.Expr {
	b.order(e)
	return b.expr(e)
}

func (b *builder) stmt(s ast.Stmt, label string) {
	switch s := s.(type) {
	case nil, *ast.EmptyStmt:
	case *ast.BlockStmt:
		b.stmts(s.List)
	case *ast.LabeledStmt:
		b.stmt(s.Stmt, s.Label.Name)
	case *ast.ExprStmt:
		b.order(s)
		if call, ok := ast.Unparen(s.X).(*ast.CallExpr); ok {
			b.callStmt(call)
		} else {
			b.value(s.X)
		}
	case *ast.DeclStmt:
		b.declaration(s.Decl.(*ast.GenDecl))
	case *ast.IncDecStmt:
		b.order(s)
		dst := b.expr(s.X)
		op := map[token.Token]token.Token{token.INC: token.ADD, token.DEC: token.SUB}[s.Tok]
		b.store(s, dst, b.binary(s, op, dst, one(dst.Type())))
	case *ast.AssignStmt:
		b.order(s)
		if s.Tok == token.ASSIGN || s.Tok == token.DEFINE {
			b.assign(s.Lhs, s.Rhs)
			return
		}
		op := s.Tok - token.ADD_ASSIGN + token.ADD
		dst := b.expr(s.Lhs[0])
		b.store(s, dst, b.binary(s, op, dst, b.operand(op, s.Rhs[0])))
	case *ast.IfStmt:
		b.stmt(s.Init, "")
		if !b.yieldOrLeave(s) {
			b.choose(b.head(s.Cond), func() { b.stmts(s.Body.List) }, func() { b.stmt(s.Else, "") })
		}
	case *ast.ForStmt:
		b.forStmt(s, label)
	case *ast.RangeStmt:
		b.rangeStmt(s, label)
	case *ast.SwitchStmt:
		b.switchStmt(s, label)
	case *ast.BranchStmt:
		b.branch(s)
	case *ast.ReturnStmt:
		b.order(s)
		results := b.values(s.Results, len(s.Results) > 1)
		if len(s.Results) == 0 {
			for r := range b.sig.Results().Variables() {
				results = append(results, b.vars[r])
			}
		}
		b.leave(s, results)
	case *ast.DeferStmt:
		b.refuse(s, "a kernel cannot defer; make the call before each return")
	case *ast.GoStmt:
		b.refuse(s, "a kernel cannot start goroutines; its indices already run in parallel")
	case *ast.TypeSwitchStmt:
		b.refuse(s, "a kernel has no interfaces; switch on an integer")
	default:
		b.refuse(s, "a kernel has no channels; indices cannot talk to each other")
	}
}

func (b *builder) choose(cond ir.Expr, then, otherwise func()) {
	switch c, isConst := cond.(*ir.Const); {
	case !isConst:
		b.emit(&ir.If{Cond: cond, Then: b.collect(then), Else: b.collect(otherwise)})
	case c.Bits != 0:
		then()
	default:
		otherwise()
	}
}

func (b *builder) declaration(d *ast.GenDecl) {
	if d.Tok != token.VAR {
		return
	}
	for _, spec := range d.Specs {
		spec := spec.(*ast.ValueSpec)
		if spec.Type != nil && b.isData(b.info.TypeOf(spec.Type)) {
			b.typeOf(spec.Type)
		}
		var names []ast.Expr
		for _, name := range spec.Names {
			names = append(names, name)
			if len(spec.Values) == 0 {
				b.bindZero(b.info.Defs[name])
			}
		}
		if len(spec.Values) > 0 {
			b.order(spec)
			b.assign(names, spec.Values)
		}
	}
}

// values lowers a list of expressions, or one call with several results.
func (b *builder) values(list []ast.Expr, keep bool) (all []value) {
	for _, e := range list {
		if _, ok := b.info.TypeOf(e).(*types.Tuple); ok {
			return b.call(ast.Unparen(e).(*ast.CallExpr))
		}
		all = append(all, b.value(e))
	}
	if keep {
		for i, e := range list {
			all[i] = b.keep(all[i], b.info.TypeOf(e))
		}
	}
	return all
}

// assign evaluates all operands on both sides before it stores anything.
func (b *builder) assign(left, right []ast.Expr) {
	var stores []func(value)
	for _, e := range left {
		stores = append(stores, b.destination(e, len(left) > 1))
	}
	for i, v := range b.values(right, len(left) > 1) {
		stores[i](v)
	}
}

// destination evaluates the left side of an assignment and returns what stores to it.
func (b *builder) destination(e ast.Expr, pin bool) func(value) {
	if id, ok := ast.Unparen(e).(*ast.Ident); ok {
		if id.Name == "_" {
			return func(value) {}
		}
		if obj := b.info.Defs[id]; obj != nil {
			return func(v value) { b.bind(obj, v) }
		}
	}
	t := b.info.TypeOf(e)
	dst := b.value(e)
	if !b.isData(t) {
		return func(v value) { b.storeValue(e, dst, b.keep(v, t), t) }
	}
	if pin {
		dst.x = b.pin(dst.x)
	}
	return func(v value) { b.store(e, dst.x, v.x) }
}

// loop wraps what build emits for break; build gets the function that lowers
// the body.
func (b *builder) loop(label string, body *ast.BlockStmt, build func(body func())) {
	b.block("done", func(end *ir.Block) {
		build(func() { b.loopBody(label, body, end) })
	})
}

// loopBody lowers one trip of a loop, in which break leaves end.
func (b *builder) loopBody(label string, body *ast.BlockStmt, end *ir.Block) {
	b.block("next", func(next *ir.Block) {
		b.targets = append(b.targets, &target{label, end, next})
		b.stmts(body.List)
		b.targets = b.targets[:len(b.targets)-1]
	})
}

// setRangeVars gives the variables of a range statement the values of one trip.
func (b *builder) setRangeVars(s *ast.RangeStmt, values func() []value) {
	var stores []func(value)
	for _, e := range []ast.Expr{s.Key, s.Value} {
		if e != nil {
			b.order(e)
			stores = append(stores, b.destination(e, true))
		}
	}
	all := values()
	for i, store := range stores {
		store(all[i])
	}
}

func (b *builder) forStmt(s *ast.ForStmt, label string) {
	b.stmt(s.Init, "")
	b.block("stop", func(stop *ir.Block) {
		b.loop(label, s.Body, func(body func()) {
			loop := &ir.Loop{Where: b.where(s)}
			loop.Body = b.collect(func() {
				if s.Cond != nil {
					loop.Cond = b.head(s.Cond)
					if len(*b.out) > 0 || len(ir.Loads(loop.Cond)) > 0 {
						b.emit(&ir.If{Cond: not(loop.Cond), Then: []ir.Stmt{&ir.Break{Block: stop}}})
						loop.Cond = nil
					}
				}
				body()
			})
			if !ir.Ends(loop.Body) {
				loop.Post = b.collect(func() { b.stmt(s.Post, "") })
			}
			b.emit(loop)
		})
	})
}

// counted emits a loop from 0 to n, which must not change.
func (b *builder) counted(at ast.Node, n ir.Expr, name string, body func(k ir.Expr)) {
	k := b.let(name, &ir.Const{T: n.Type()})
	loop := &ir.Loop{Cond: &ir.Binary{Op: token.LSS, X: k, Y: n}, Body: b.collect(func() { body(k) }), Where: b.where(at)}
	if !ir.Ends(loop.Body) {
		loop.Post = []ir.Stmt{&ir.Assign{Dst: k, Src: &ir.Binary{Op: token.ADD, X: k, Y: one(k.T)}}}
	}
	b.emit(loop)
}

func (b *builder) rangeStmt(s *ast.RangeStmt, label string) {
	b.order(s.X)
	t := b.goType(s.X)
	if isFunction(t) {
		b.rangeFunc(s, label)
		return
	}
	var over *view
	var n ir.Expr
	if length, ok := b.arrayLength(t); ok && s.Value == nil && !b.calls(s.X) {
		n = ir.Int(length) // Go does not evaluate the array
	} else if v := b.keep(b.value(s.X), t); v.view == nil && v.x.Type().IsInteger() {
		n = v.x
	} else {
		over = b.viewOf(s.X, v)
		n = over.len
	}
	name := "k"
	if id, ok := s.Key.(*ast.Ident); ok && id.Name != "_" {
		name = id.Name
	}
	b.loop(label, s.Body, func(body func()) {
		b.counted(s, n, name, func(k ir.Expr) {
			b.setRangeVars(s, func() []value {
				if s.Value == nil {
					return []value{{x: k}}
				}
				return []value{{x: k}, {x: b.element(s, over, k)}}
			})
			body()
		})
	})
}

func (b *builder) arrayLength(t types.Type) (int64, bool) {
	if p, ok := t.Underlying().(*types.Pointer); ok {
		t = b.concrete(p.Elem())
	}
	if a, ok := t.Underlying().(*types.Array); ok {
		return a.Len(), true
	}
	return 0, false
}

// calls reports whether e calls a function.
func (b *builder) calls(e ast.Expr) (found bool) {
	ast.Inspect(e, func(n ast.Node) bool {
		if call, ok := n.(*ast.CallExpr); ok && b.callsFunction(call) {
			found = true
		}
		return !found
	})
	return found
}

func (b *builder) switchStmt(s *ast.SwitchStmt, label string) {
	b.stmt(s.Init, "")
	var tag ir.Expr
	if s.Tag != nil {
		tag = b.hold(b.head(s.Tag))
	}
	clauses := s.Body.List
	var run, try func(i int)
	run = func(i int) {
		body := clauses[i].(*ast.CaseClause).Body
		if n := len(body); n > 0 {
			if last, ok := body[n-1].(*ast.BranchStmt); ok && last.Tok == token.FALLTHROUGH {
				b.stmts(body[:n-1])
				run(i + 1)
				return
			}
		}
		b.stmts(body)
	}
	matches := func(e ast.Expr) ir.Expr {
		if tag == nil {
			return b.head(e)
		}
		return b.binary(e, token.EQL, tag, b.head(e))
	}
	fallback := -1
	try = func(i int) {
		if i == len(clauses) {
			if fallback >= 0 {
				run(fallback)
			}
			return
		}
		cases := clauses[i].(*ast.CaseClause).List
		if cases == nil {
			fallback = i
			try(i + 1)
			return
		}
		cond := matches(cases[0])
		for _, e := range cases[1:] {
			cond = b.logical(token.LOR, cond, func() ir.Expr { return matches(e) })
		}
		b.choose(cond, func() { run(i) }, func() { try(i + 1) })
	}
	b.block("done", func(end *ir.Block) {
		b.targets = append(b.targets, &target{label: label, end: end})
		try(0)
		b.targets = b.targets[:len(b.targets)-1]
	})
}

func (b *builder) branch(s *ast.BranchStmt) {
	for i := len(b.targets) - 1; i >= 0; i-- {
		switch t := b.targets[i]; {
		case s.Label != nil && s.Label.Name != t.label:
		case s.Tok == token.BREAK:
			b.emit(&ir.Break{Block: t.end})
			return
		case s.Tok == token.CONTINUE && t.next != nil:
			b.emit(&ir.Break{Block: t.next})
			return
		}
	}
	b.refuse(s, "a kernel cannot use %s here; use a loop with a labelled break or continue", s.Tok)
}
