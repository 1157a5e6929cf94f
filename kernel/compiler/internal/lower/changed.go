package lower

import (
	"go/ast"
	"go/token"
	"go/types"
)

// changedVars finds the variables that may change after their declaration:
// those assigned to, and those of which a pointer or slice is taken.
func changedVars(info *types.Info, body *ast.BlockStmt) map[types.Object]bool {
	changed := map[types.Object]bool{}
	// inside marks the variable that holds the storage which x[i] or x.f is part of.
	var mark, inside func(ast.Expr)
	inside = func(x ast.Expr) {
		if t := info.TypeOf(x); t != nil && !isReference(t) {
			mark(x)
		}
	}
	mark = func(e ast.Expr) {
		switch e := ast.Unparen(e).(type) {
		case *ast.Ident:
			changed[info.Uses[e]] = true
		case *ast.SelectorExpr:
			inside(e.X)
		case *ast.IndexExpr:
			inside(e.X)
		}
	}
	ast.Inspect(body, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.AssignStmt:
			for _, e := range n.Lhs {
				mark(e)
			}
		case *ast.RangeStmt:
			mark(n.Key)
			mark(n.Value)
		case *ast.IncDecStmt:
			mark(n.X)
		case *ast.UnaryExpr:
			if n.Op == token.AND {
				mark(n.X)
			}
		case *ast.SliceExpr:
			inside(n.X)
		case *ast.SelectorExpr:
			if s := info.Selections[n]; s != nil && s.Kind() == types.MethodVal {
				if isReference(s.Obj().(*types.Func).Signature().Recv().Type()) {
					inside(n.X)
				}
			}
		}
		return true
	})
	return changed
}
