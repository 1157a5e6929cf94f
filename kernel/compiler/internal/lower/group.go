package lower

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/athrun/athrun/kernel/compiler/internal/ir"
)

const maxGroup = 1024 // threads

func isGroup(t types.Type) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && named.Obj().Name() == "Group" && named.Obj().Pkg().Path() == kernelPackage
}

// groupIntrinsic returns f if it is a method of kernel.Group or folds a group's lanes, and otherwise nil.
func (b *builder) groupIntrinsic(f *types.Func) *function {
	if recv := f.Signature().Recv(); recv != nil && isGroup(recv.Type()) {
		return &function{call: func(at ast.Node, args []value) []value { return b.groupMethod(at, f.Name(), args[1:]) }}
	}
	op, ok := map[string]ir.AtomicOp{"sumLanes": "Add", "minLanes": "Min", "maxLanes": "Max"}[f.Name()]
	if !ok || f.Pkg().Path() != groupPackage {
		return nil
	}
	return &function{call: func(at ast.Node, args []value) []value {
		b.betweenPhases(at)
		if op != "Add" {
			b.needBuiltin(map[ir.AtomicOp]string{"Min": "min", "Max": "max"}[op])
		}
		tree := &ir.Tree{Op: op, Lane: b.newVar("lane", ir.I64)}
		tree.X = b.element(at, args[1].view, tree.Lane)
		tree.Dst = b.declare("folded", tree.X.Type(), nil)
		b.emit(tree)
		return []value{{x: tree.Dst}}
	}}
}

func (b *builder) groupMethod(at ast.Node, name string, args []value) (results []value) {
	size := ir.Int(b.kernel.Group)
	switch name {
	case "Size":
		return []value{{x: size}}
	case "Threads":
		return []value{{fn: b.phase(size)}}
	case "Range":
		return []value{{fn: b.phase(b.hold(args[0].x))}}
	}
	if want := []string{"Index", "XY", "XYZ"}[len(b.kernel.Indices)-1]; name != want {
		b.refuse(at, "%s is for a launch of other dimensions; call %s", name, want)
	}
	for _, index := range b.kernel.Indices {
		results = append(results, value{x: index})
	}
	return results
}

// betweenPhases refuses, at the author's call, what all threads must do together.
func (b *builder) betweenPhases(at ast.Node) {
	if b.inPhase {
		_, at = b.shown(at)
		b.refuse(at, "all the threads of a group do this together, so it cannot stand inside a phase; end the loop over threads first")
	}
}

// phase returns the iterator over so many trips.
func (b *builder) phase(count ir.Expr) *function {
	return &function{call: func(at ast.Node, args []value) []value {
		b.betweenPhases(at)
		yield := args[0].fn
		if yield.until == nil {
			b.refuse(at, "a phase is a for statement; range over it")
		}
		phase := &ir.Phase{Thread: b.newVar("thread", ir.I64), Count: count, Where: b.where(at)}
		b.fixed[phase.Thread], b.inPhase = true, true
		phase.Body = b.collect(func() {
			yield.until(at, []value{{x: phase.Thread}}, func() {
				b.refuse(at, "a thread cannot leave a phase by break or return, as the others would wait for it; use continue")
			}, true)
		})
		b.inPhase = false
		b.refusePlainRace(at, phase)
		b.emit(phase)
		return nil
	}}
}

// refusePlainRace finds a shared place to which every thread assigns, as in "sum += x".
func (b *builder) refusePlainRace(at ast.Node, phase *ir.Phase) {
	if c, ok := phase.Count.(*ir.Const); ok && c.Int() <= 1 {
		return
	}
	varies := func(e ir.Expr) bool { _, isConst := e.(*ir.Const); return !isConst }
	for _, s := range phase.Body {
		assign, ok := s.(*ir.Assign)
		if ok && b.isShared(assign.Dst) && !slices.ContainsFunc(ir.Subscripts(assign.Dst), varies) {
			b.refuse(at, "every thread of this phase assigns to %s; give each thread an element of an array and call group.Sum, or use package kernel/atomic", ir.Root(assign.Dst).(*ir.Var).Name)
		}
	}
}

// isShared reports whether a place is in a variable that was declared outside the phases of a group.
func (b *builder) isShared(place ir.Expr) bool {
	v, ok := ir.Root(place).(*ir.Var)
	return ok && b.outside[v]
}

// readsShared reports whether e reads, in a phase, what another thread might write.
func (b *builder) readsShared(e ir.Expr) bool {
	changes := func(root ir.Expr) bool { return b.isShared(root) && !b.isFixed(root) }
	return b.inPhase && len(ir.Places(e, changes)) > 0
}

// inGroup reports whether other threads may see the variables.
func (b *builder) inGroup() bool { return b.kernel != nil && b.kernel.Group > 0 }
