package lower

import (
	"go/ast"
	"go/constant"
	"go/types"
	"math"
	"slices"

	"github.com/athrun/athrun/kernel/compiler/internal/ir"
	"github.com/athrun/athrun/kernel/compiler/internal/load"
)

var basicTypes = map[types.BasicKind]*ir.Type{
	types.Bool: ir.Bool, types.UntypedBool: ir.Bool,
	types.Int: ir.I64, types.UntypedInt: ir.I64, types.UntypedRune: ir.I32,
	types.Int8: ir.I8, types.Int16: ir.I16, types.Int32: ir.I32, types.Int64: ir.I64,
	types.Uint: ir.U64, types.Uintptr: ir.U64,
	types.Uint8: ir.U8, types.Uint16: ir.U16, types.Uint32: ir.U32, types.Uint64: ir.U64,
	types.Float32: ir.F32, types.Float64: ir.F64, types.UntypedFloat: ir.F64,
}

func isPointer(t types.Type) bool {
	_, ok := t.Underlying().(*types.Pointer)
	return ok
}

func isSlice(t types.Type) bool {
	_, ok := t.Underlying().(*types.Slice)
	return ok
}

func isFunction(t types.Type) bool {
	_, ok := t.Underlying().(*types.Signature)
	return ok
}

func isReference(t types.Type) bool { return isPointer(t) || isSlice(t) || isFunction(t) }

// isData reports whether values of t exist at run time. The others are references, a group, and bundles.
func (b *builder) isData(t types.Type) bool {
	t = b.concrete(t)
	if s, ok := t.Underlying().(*types.Struct); ok {
		for f := range s.Fields() {
			if !b.isData(f.Type()) {
				return false
			}
		}
	}
	return !isReference(t) && !isGroup(t)
}

// bundle returns the fields of t if it is a struct that holds references, and otherwise nil.
func (b *builder) bundle(t types.Type) []*types.Var {
	t = b.concrete(t)
	if s, ok := t.Underlying().(*types.Struct); ok && !isGroup(t) && !b.isData(t) {
		return slices.Collect(s.Fields())
	}
	return nil
}

// goType is the type of e in this instance of the function.
func (b *builder) goType(e ast.Expr) types.Type { return b.concrete(b.info.TypeOf(e)) }

// irType translates a type that holds data.
func (b *builder) irType(at ast.Node, t types.Type) *ir.Type {
	t = b.concrete(t)
	if isGroup(t) {
		b.refuse(at, "a kernel.Group can only be a kernel's first parameter, under %s group=SIZE, and be passed on to helpers", load.KernelDirective)
	}
	advice := "use numbers, bool, and arrays and structs of them"
	switch u := t.Underlying().(type) {
	case *types.Basic:
		if known := basicTypes[u.Kind()]; known != nil {
			return known
		}
		switch {
		case u.Kind() == types.Invalid:
			b.refuse(at, "a type here has errors; fix what go vet reports about it")
		case u.Info()&types.IsString != 0:
			advice = "use integer constants"
		case u.Info()&types.IsComplex != 0:
			advice = "use a struct of two floats"
		}
	case *types.Array:
		elem := b.sizedType(at, u.Elem())
		if u.Len() <= 0 || u.Len() > maxTypeSize/elem.Size {
			b.refuse(at, "an array in a kernel has 1 to %d bytes; pass a slice instead of %s", maxTypeSize, b.typeName(t))
		}
		return b.universe.ArrayOf(elem, u.Len())
	case *types.Struct:
		var fields []ir.Field
		for f := range u.Fields() {
			fields = append(fields, ir.Field{Name: f.Name(), Type: b.sizedType(at, f.Type())})
		}
		name := "record"
		if named, ok := t.(*types.Named); ok {
			name = b.globalName(named.Obj())
		}
		s := b.universe.StructOf(name, fields)
		if s.Size > maxTypeSize {
			b.refuse(at, "%s has over %d bytes; pass its arrays as slices", b.typeName(t), maxTypeSize)
		}
		return s
	case *types.Slice:
		b.refuse(at, "a kernel cannot keep %s inside an array or slice; pass a struct of slices, and jagged data as values and offsets", b.typeName(t))
	case *types.Pointer:
		b.refuse(at, "a kernel cannot store the pointer type %s; store an index", b.typeName(t))
	case *types.Map:
		advice = "use a slice and an index"
	case *types.Signature:
		advice = "pass a value whose method the kernel calls, with a type parameter if there are several"
	case *types.Interface:
		advice = "use a concrete type"
	}
	b.refuse(at, "a kernel cannot use the type %s; %s", b.typeName(t), advice)
	return nil
}

// sizedType translates the type of an element or field. C has no empty types.
func (b *builder) sizedType(at ast.Node, t types.Type) *ir.Type {
	part := b.irType(at, t)
	if part.Size == 0 {
		b.refuse(at, "the empty type %s cannot be a field or element in a kernel; remove it", b.typeName(t))
	}
	return part
}

func (b *builder) typeOf(e ast.Expr) *ir.Type { return b.irType(e, b.info.TypeOf(e)) }

func (b *builder) typeName(t types.Type) string {
	return types.TypeString(t, func(p *types.Package) string {
		if p == b.pkg.Types {
			return ""
		}
		return p.Name()
	})
}

// globalName is what generated code calls a type or function.
func (p *program) globalName(obj types.Object) string {
	name := obj.Name()
	if f, ok := obj.(*types.Func); ok && f.Signature().Recv() != nil {
		if named, ok := types.Unalias(f.Signature().Recv().Type()).(*types.Named); ok {
			name = named.Obj().Name() + "_" + name
		}
	}
	if obj.Pkg() != p.root.Types {
		name = obj.Pkg().Name() + "_" + name
	}
	return name
}

// literal gives a Go constant the scalar type t.
func literal(v constant.Value, t *ir.Type) *ir.Const {
	c := &ir.Const{T: t}
	switch {
	case t == ir.Bool:
		if constant.BoolVal(v) {
			c.Bits = 1
		}
	case t == ir.F32:
		f, _ := constant.Float32Val(constant.ToFloat(v))
		c.Bits = math.Float64bits(float64(f) + 0) // no constant is -0
	case t == ir.F64:
		f, _ := constant.Float64Val(constant.ToFloat(v))
		c.Bits = math.Float64bits(f + 0)
	case constant.Sign(v) < 0:
		i, _ := constant.Int64Val(constant.ToInt(v))
		c.Bits = uint64(i)
	default:
		c.Bits, _ = constant.Uint64Val(constant.ToInt(v))
	}
	return c
}
