package lower

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"strings"

	"github.com/athrun/athrun/kernel/compiler/internal/ir"
)

const (
	kernelPackage = "github.com/athrun/athrun/kernel"
	atomicPackage = kernelPackage + "/atomic"
	groupPackage  = kernelPackage + "/group"
	kmathPackage  = kernelPackage + "/kmath"
)

func one(t *ir.Type) *ir.Const { return literal(constant.MakeInt64(1), t) }

func (b *builder) builtin(e *ast.CallExpr, name string) []value {
	advice := "remove it"
	switch name {
	case "len":
		return []value{{x: b.viewOf(e, b.value(e.Args[0])).len}}
	case "min", "max":
		b.needBuiltin(name)
		x := b.expr(e.Args[0])
		for _, arg := range e.Args[1:] {
			y := b.expr(arg)
			if _, ok := y.(*ir.Const); ok {
				x = b.variable(x)
			}
			x = &ir.Builtin{Op: ir.BuiltinOp(name), T: x.Type(), Args: []ir.Expr{x, y}}
		}
		if b.ordered {
			x = b.hold(x)
		}
		return []value{{x: x}}
	case "Sizeof":
		return []value{{x: &ir.Const{T: ir.U64, Bits: uint64(b.typeOf(e.Args[0]).Size)}}}
	case "make", "new", "append":
		advice = "it cannot allocate, so use a fixed array or a slice argument"
	case "copy", "clear":
		advice = "write a loop"
	case "cap":
		advice = "use len"
	case "panic":
		if text := b.info.Types[e.Args[0]].Value; text != nil && text.Kind() == constant.String {
			b.emit(&ir.Check{Rule: ir.Unreached, Message: b.where(e).Message(constant.StringVal(text))})
			return nil
		}
		advice = "give it a constant string"
	case "print", "println":
		advice = printAdvice
	}
	b.refuse(e, "a kernel cannot make this call to %s; %s", name, advice)
	return nil
}

// needBuiltin refuses a package in which generated Go would call the author's
// function in place of a built-in one.
func (b *builder) needBuiltin(name string) {
	if own := b.root.Types.Scope().Lookup(name); own != nil {
		b.refuse(position{own}, "a kernel of this package needs Go's own %s; rename this one", name)
	}
}

// intrinsic returns f if it is one of the functions that the compiler knows, and otherwise nil.
func (b *builder) intrinsic(f *types.Func) *function {
	if fn := b.groupIntrinsic(f); fn != nil {
		return fn
	}
	if f.Pkg().Path() == atomicPackage {
		return &function{call: func(at ast.Node, args []value) []value {
			b.atomic(at, f.Name(), args[0].x, args[1].x)
			return nil
		}}
	}
	if lower := intrinsics[f.Pkg().Path()+"."+f.Name()]; lower != nil {
		return &function{call: func(_ ast.Node, args []value) []value { return b.expand(lower, args) }}
	}
	return nil
}

func (b *builder) expand(lower expansion, given []value) []value {
	var args []ir.Expr
	for _, v := range given {
		args = append(args, b.variable(v.x))
	}
	var results []value
	all := lower(b, args)
	for _, x := range all {
		if b.ordered || len(all) > 1 {
			x = b.hold(x)
		}
		results = append(results, value{x: x})
	}
	return results
}

func (b *builder) atomic(at ast.Node, name string, dst, x ir.Expr) {
	if name == "Min" || name == "Max" {
		b.needBuiltin(strings.ToLower(name))
	}
	if _, inSlice := ir.Root(dst).(*ir.Elem); inSlice || b.inPhase && b.isShared(dst) {
		b.emit(&ir.Atomic{Op: ir.AtomicOp(name), Dst: dst, X: x, Where: b.where(at)})
	} else {
		b.store(at, dst, ir.AtomicOp(name).Combine(dst, x))
	}
}

type expansion func(b *builder, args []ir.Expr) []ir.Expr

var intrinsics = map[string]expansion{
	"math.Sqrt":            direct(ir.Sqrt, ir.F64),
	"math.Abs":             direct(ir.Abs, ir.F64),
	"math.Floor":           direct(ir.Floor, ir.F64),
	"math.Float32bits":     direct(ir.ToBits, ir.U32),
	"math.Float64bits":     direct(ir.ToBits, ir.U64),
	"math.Float32frombits": direct(ir.FromBits, ir.F32),
	"math.Float64frombits": direct(ir.FromBits, ir.F64),
	"math.FMA":             fused,
	kmathPackage + ".FMA":  fused,
	"math.NaN": func(b *builder, _ []ir.Expr) []ir.Expr {
		return fromBits(b.variable(&ir.Const{T: ir.U64, Bits: 0x7ff8 << 48}))
	},
	"math.Inf": func(b *builder, args []ir.Expr) []ir.Expr {
		sign := op(b.convert(args[0], ir.U64), token.AND, &ir.Const{T: ir.U64, Bits: 1 << 63})
		return fromBits(op(sign, token.OR, &ir.Const{T: ir.U64, Bits: 0x7ff << 52}))
	},
	"math.IsNaN": func(b *builder, args []ir.Expr) []ir.Expr {
		x := b.hold(args[0])
		return []ir.Expr{op(x, token.NEQ, x)}
	},

	"math/bits.LeadingZeros32": count(ir.Leading, 32),
	"math/bits.LeadingZeros64": count(ir.Leading, 0),
	"math/bits.OnesCount32":    count(ir.Ones, 0),
	"math/bits.OnesCount64":    count(ir.Ones, 0),
	"math/bits.RotateLeft32":   rotate,
	"math/bits.RotateLeft64":   rotate,
	"math/bits.Mul32": func(b *builder, args []ir.Expr) []ir.Expr {
		wide := b.hold(op(b.convert(args[0], ir.U64), token.MUL, b.convert(args[1], ir.U64)))
		return []ir.Expr{b.convert(op(wide, token.SHR, ir.Int(32)), ir.U32), b.convert(wide, ir.U32)}
	},
	"math/bits.Mul64": func(b *builder, args []ir.Expr) []ir.Expr {
		x, y := b.hold(args[0]), b.hold(args[1])
		return []ir.Expr{&ir.Builtin{Op: ir.MulHigh, T: ir.U64, Args: []ir.Expr{x, y}}, op(x, token.MUL, y)}
	},
}

func op(x ir.Expr, op token.Token, y ir.Expr) ir.Expr { return &ir.Binary{Op: op, X: x, Y: y} }

func fromBits(x ir.Expr) []ir.Expr {
	return []ir.Expr{&ir.Builtin{Op: ir.FromBits, T: ir.F64, Args: []ir.Expr{x}}}
}

func fused(_ *builder, args []ir.Expr) []ir.Expr {
	return []ir.Expr{&ir.Builtin{Op: ir.FMA, T: args[0].Type(), Args: args}}
}

func direct(op ir.BuiltinOp, result *ir.Type) expansion {
	return func(_ *builder, args []ir.Expr) []ir.Expr {
		return []ir.Expr{&ir.Builtin{Op: op, T: result, Args: args}}
	}
}

// count counts bits of the argument widened to 64, less those that widening adds.
func count(op ir.BuiltinOp, added int64) expansion {
	return func(b *builder, args []ir.Expr) []ir.Expr {
		n := &ir.Builtin{Op: op, T: ir.I64, Args: []ir.Expr{b.convert(args[0], ir.U64)}}
		return []ir.Expr{offset(n, token.SUB, ir.Int(added))}
	}
}

func rotate(b *builder, args []ir.Expr) []ir.Expr {
	x, k := b.hold(args[0]), b.hold(args[1])
	mask := ir.Int(x.Type().Bits() - 1)
	left := op(x, token.SHL, op(k, token.AND, mask))
	right := op(x, token.SHR, op(&ir.Unary{Op: token.SUB, X: k}, token.AND, mask))
	return []ir.Expr{op(left, token.OR, right)}
}
