package prove

import (
	"fmt"
	"slices"

	"github.com/athrun/athrun/kernel/compiler/internal/ir"
)

// obstacle says what keeps the C compiler from vectorising a loop around body, or returns "".
func obstacle(body []ir.Stmt) (why string) {
	seen := map[*ir.Func]bool{}
	var search func(body []ir.Stmt)
	search = func(body []ir.Stmt) {
		ir.Walk(body, func(s ir.Stmt) {
			if _, isCold := s.(*ir.Cold); isCold || why != "" {
				return
			}
			why = ownObstacle(s)
			for _, e := range ir.Reads(s) {
				ir.Visit(e, func(e ir.Expr) {
					if call, ok := e.(*ir.Call); ok && !seen[call.Func] {
						seen[call.Func] = true
						search(call.Func.Body)
					}
				})
			}
		})
	}
	search(body)
	return why
}

func ownObstacle(s ir.Stmt) string {
	switch s := s.(type) {
	case *ir.Loop:
		switch {
		case s.Unroll:
		case s.Trips == 0:
			return "the data decide the length of the loop at " + s.Where.Line
		default:
			return fmt.Sprintf("the loop at %s is too long to unroll (over %d trips, or too much in them)", s.Where.Line, maxUnrollTrips)
		}
	case *ir.Atomic:
		if s.Tally == nil {
			return "indices may meet in the atomic operation at " + s.Where.Line
		}
	case *ir.Print:
		return "it prints"
	}
	return ""
}

// unprobeable is the obstacle of code whose checks cannot be made ahead of its stores.
const unprobeable = "a subscript or divisor depends on memory that the same loop writes"

// Interrupted reports whether anything in body can leave the straight path of the fast body.
func Interrupted(body []ir.Stmt) (found bool) {
	ir.Walk(body, func(s ir.Stmt) { found = found || interrupts(s) })
	return found
}

// checksIgnore reports whether the checks and cold calls that body meets are the same whatever is in the
// memory for which changes is true. A pass without stores then meets those of the real one.
func checksIgnore(body []ir.Stmt, changes func(root ir.Expr) bool) bool {
	tainted := map[*ir.Var]bool{}
	depends := func(e ir.Expr) (found bool) {
		ir.Visit(e, func(e ir.Expr) {
			v, _ := e.(*ir.Var)
			found = found || tainted[v] || changes(e)
		})
		return found
	}
	ignore, skipping := true, false
	var walk func(body []ir.Stmt, steered bool)
	walk = func(body []ir.Stmt, steered bool) {
		for _, s := range body {
			affected := steered || skipping || slices.ContainsFunc(ir.Reads(s), depends)
			if affected && interrupts(s) {
				ignore = false
			}
			switch s := s.(type) {
			case *ir.Declare:
				if affected {
					tainted[s.Var] = true
				}
			case *ir.Break, *ir.Return:
				skipping = skipping || affected
			case *ir.Loop: // what one trip taints, the next reads
				for known, skipped := -1, skipping; known != len(tainted) || skipped != skipping; {
					known, skipped = len(tainted), skipping
					affected = affected || slices.ContainsFunc(ir.Reads(s), depends)
					walk(s.Body, affected)
					walk(s.Post, affected)
				}
				continue
			}
			if v, ok := ir.Root(ir.Target(s)).(*ir.Var); ok && affected {
				tainted[v] = true
			}
			for _, list := range ir.Nested(s) {
				walk(*list, affected)
			}
		}
	}
	walk(body, false)
	return ignore
}

// writtenBy returns a test for the roots of the places in slices and shared variables that body writes.
func (p *Plan) writtenBy(body []ir.Stmt) func(root ir.Expr) bool {
	written := map[location]bool{}
	ir.Walk(body, func(s ir.Stmt) {
		if at, ok := p.locate(ir.Root(ir.Target(s))); ok {
			written[at] = true
		}
	})
	return func(root ir.Expr) bool {
		at, ok := p.locate(root)
		return ok && written[at]
	}
}

// location is memory that several threads can reach. Its zero value stands for all slices together.
type location struct {
	slice  *ir.Slice
	shared *ir.Var
}

func (p *Plan) locate(root ir.Expr) (location, bool) {
	switch root := root.(type) {
	case *ir.Elem:
		return location{slice: root.Slice}, true
	case *ir.Var:
		return location{shared: root}, p.IsShared(root)
	}
	return location{}, false
}
