package ir

import "cmp"

// Operands lists the expressions directly inside e.
func Operands(e Expr) []Expr {
	switch e := e.(type) {
	case *Elem:
		return []Expr{e.Index}
	case *Member:
		return []Expr{e.X}
	case *At:
		return []Expr{e.X, e.Index}
	case *Unary:
		return []Expr{e.X}
	case *Binary:
		return []Expr{e.X, e.Y}
	case *Convert:
		return []Expr{e.X}
	case *Call:
		return e.Args
	case *Builtin:
		return e.Args
	}
	return nil
}

// Visit calls f on e and on everything inside it.
func Visit(e Expr, f func(Expr)) {
	f(e)
	for _, x := range Operands(e) {
		Visit(x, f)
	}
}

// Root strips fields and array subscripts from e.
func Root(e Expr) Expr {
	for {
		switch x := e.(type) {
		case *Member:
			e = x.X
		case *At:
			e = x.X
		default:
			return e
		}
	}
}

// Subscripts lists the index expressions of a place.
func Subscripts(e Expr) []Expr {
	switch e := e.(type) {
	case *Member:
		return Subscripts(e.X)
	case *At:
		return append(Subscripts(e.X), e.Index)
	case *Elem:
		return []Expr{e.Index}
	}
	return nil
}

// Places lists the places that evaluating e reads, among those whose root passes a test.
func Places(e Expr, among func(root Expr) bool) (places []Expr) {
	inner := Operands(e)
	if among(Root(e)) {
		places, inner = []Expr{e}, Subscripts(e)
	}
	for _, x := range inner {
		places = append(places, Places(x, among)...)
	}
	return places
}

// InSlice reports whether the root of a place is an element of a slice.
func InSlice(root Expr) bool {
	_, ok := root.(*Elem)
	return ok
}

// Loads lists the places in slices that evaluating e reads.
func Loads(e Expr) []Expr { return Places(e, InSlice) }

// Reads lists the expressions that s itself evaluates, leaving out nested
// statements and the place that it writes.
func Reads(s Stmt) (list []Expr) {
	add := func(all ...Expr) {
		for _, e := range all {
			if e != nil {
				list = append(list, e)
			}
		}
	}
	switch s := s.(type) {
	case *Declare:
		add(s.Init)
	case *Assign:
		add(append(Subscripts(s.Dst), s.Src)...)
	case *Atomic:
		add(append(Subscripts(s.Dst), s.X)...)
	case *Check:
		add(s.X, s.Limit)
	case *If:
		add(s.Cond)
	case *Loop:
		add(s.Cond)
	case *Return:
		add(s.X)
	case *Cold:
		add(s.Call)
	case *Print:
		add(s.Words...)
	case *Phase:
		add(s.Count)
	case *Tree:
		add(s.X)
	}
	return list
}

// Target is the place that s changes, or nil.
func Target(s Stmt) Expr {
	switch s := s.(type) {
	case *Assign:
		return s.Dst
	case *Atomic:
		return s.Dst
	case *Cold:
		return s.Dst
	case *Tree:
		return s.Dst
	}
	return nil
}

// Nested points at the statement lists directly inside s.
func Nested(s Stmt) []*[]Stmt {
	switch s := s.(type) {
	case *If:
		return []*[]Stmt{&s.Then, &s.Else}
	case *Loop:
		return []*[]Stmt{&s.Body, &s.Post}
	case *Block:
		return []*[]Stmt{&s.Body}
	case *Phase:
		return []*[]Stmt{&s.Body}
	}
	return nil
}

// Walk calls f on every statement, in source order.
func Walk(body []Stmt, f func(Stmt)) {
	for _, s := range body {
		f(s)
		for _, list := range Nested(s) {
			Walk(*list, f)
		}
	}
}

// WalkReads calls f on every expression that body evaluates.
func WalkReads(body []Stmt, f func(Expr)) {
	Walk(body, func(s Stmt) {
		for _, e := range Reads(s) {
			Visit(e, f)
		}
	})
}

// Assignments counts the statements that change each variable, or a part of
// it, after its declaration.
func Assignments(body []Stmt) map[*Var]int {
	count := map[*Var]int{}
	Walk(body, func(s Stmt) {
		if v, ok := Root(Target(s)).(*Var); ok {
			count[v]++
		}
	})
	return count
}

// Breaks counts the statements in body that leave block.
func Breaks(body []Stmt, block *Block) (n int) {
	Walk(body, func(s Stmt) {
		if b, ok := s.(*Break); ok && b.Block == block {
			n++
		}
	})
	return n
}

// Ends reports whether control never runs off the end of body.
func Ends(body []Stmt) bool {
	if len(body) == 0 {
		return false
	}
	switch s := body[len(body)-1].(type) {
	case *Return, *Break:
		return true
	case *If:
		return Ends(s.Then) && Ends(s.Else)
	case *Loop:
		return s.Cond == nil
	}
	return false
}

// ReplaceJumps puts what f returns in the place of each statement that leaves body.
func ReplaceJumps(body *[]Stmt, f func(jump Stmt) []Stmt) {
	inner := map[*Block]bool{}
	var visit func(list *[]Stmt)
	visit = func(list *[]Stmt) {
		var kept []Stmt
		for _, s := range *list {
			if block, ok := s.(*Block); ok {
				inner[block] = true
			}
			_, isReturn := s.(*Return)
			if b, isBreak := s.(*Break); isReturn || isBreak && !inner[b.Block] {
				kept = append(kept, f(s)...)
				continue
			}
			for _, nested := range Nested(s) {
				visit(nested)
			}
			kept = append(kept, s)
		}
		*list = kept
	}
	visit(body)
}

// WalkExprs calls f on every expression that body evaluates or assigns to.
func WalkExprs(body []Stmt, f func(Expr)) {
	WalkReads(body, f)
	Walk(body, func(s Stmt) {
		if dst := Target(s); dst != nil {
			f(Root(dst))
		}
	})
}

// FirstElement returns the part of a place in a variable up to its first subscript, or nil if it has none.
func FirstElement(place Expr) *At {
	switch p := place.(type) {
	case *Member:
		return FirstElement(p.X)
	case *At:
		return cmp.Or(FirstElement(p.X), p)
	}
	return nil
}
