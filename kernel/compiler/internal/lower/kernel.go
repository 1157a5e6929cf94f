package lower

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/athrun/athrun/kernel/compiler/internal/ir"
	"github.com/athrun/athrun/kernel/compiler/internal/load"
)

// shape is what a kernel's directive says.
type shape struct {
	dimensions int
	group      int64
}

func (p *program) parseOptions(at ast.Node, options string) shape {
	s := shape{dimensions: 1}
	for option := range strings.FieldsSeq(options) {
		size, isGroup := strings.CutPrefix(option, "group=")
		switch {
		case (option == "2d" || option == "3d") && s.dimensions == 1:
			s.dimensions = int(option[0] - '0')
		case isGroup && s.group == 0:
			s.group, _ = strconv.ParseInt(size, 10, 64) // what is no number is refused below
			if s.group < ir.Lanes || s.group > maxGroup || s.group%ir.Lanes != 0 {
				p.refuse(at, "a group cannot have %s threads; write a multiple of %d up to %d", size, ir.Lanes, maxGroup)
			}
		default:
			p.refuse(at, "unknown option %q; after %s write nothing, 2d or 3d, and group=SIZE for groups of threads", option, load.KernelDirective)
		}
	}
	return s
}

// kernels lowers a kernel, or each instance of a generic one.
func (p *program) kernels(src source, options string) (instances []*ir.Kernel, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case refusal:
			instances, err = nil, r.error
		default:
			panic(r)
		}
	}()
	name := src.decl.Name
	sig := p.newFrame(src, instance{}).sig
	launch := p.parseOptions(name, options)
	switch {
	case sig.Results().Len() > 0:
		p.refuse(src.decl.Type.Results, "a kernel returns nothing; write the result to a slice argument")
	case sig.Variadic():
		p.refuse(name, "a kernel cannot be variadic; take a slice")
	case name.Name == "_":
		p.refuse(name, "a kernel needs a name")
	}
	f := src.pkg.TypesInfo.Defs[name].(*types.Func)
	for _, suffix := range []string{"Task", "CPU"} {
		taken := p.root.Types.Scope().Lookup(name.Name + suffix)
		if sig.Recv() != nil {
			taken, _, _ = types.LookupFieldOrMethod(sig.Recv().Type(), true, p.root.Types, name.Name+suffix)
		}
		if taken != nil {
			p.refuse(position{taken}, "the kernel %s needs the name %s; rename one of them", name.Name, taken.Name())
		}
	}
	for _, typeArgs := range p.kernelInstances(src, f) {
		instances = append(instances, p.kernel(src, f, launch, typeArgs))
	}
	return instances, nil
}

func (p *program) kernel(src source, f *types.Func, launch shape, typeArgs []types.Type) *ir.Kernel {
	k := &ir.Kernel{Name: f.Name(), Source: f, TypeArgs: typeArgs, Group: launch.group}
	b := p.newBuilder(&k.Body)
	b.kernel, b.frame = k, p.newFrame(src, instance{})
	b.instance = b.instantiate(src.decl.Name, f, typeArgs)
	for param := range ir.TypeParams(f).TypeParams() {
		b.names.Reserve(param.Obj().Name())
	}

	params := b.indices(launch)
	if recv := b.sig.Recv(); recv != nil {
		b.functor(recv)
	}
	for _, param := range params {
		declared := &ir.Parameter{Name: b.fresh(param.Name()), Source: param.Type()}
		k.Parameters = append(k.Parameters, declared)
		b.bindArgument(param, declared, param.Type())
	}
	if launch.dimensions == 3 {
		for _, name := range []string{"rows", "planes"} {
			k.Extents = append(k.Extents, &ir.Var{Name: b.fresh(name), T: ir.I64, Role: ir.Param})
		}
	}
	if launch.group > 0 {
		k.Reciprocal = &ir.Var{Name: b.fresh("reciprocal"), T: ir.U64, Role: ir.Param}
	}
	k.Name = p.universe.Name(k.Name + b.suffix)
	b.leave = func(ast.Node, []value) { b.emit(&ir.Return{}) }
	b.stmts(b.body.List)

	dropUnusedFields(k)
	if len(k.Slices()) > maxSlices {
		p.refuse(src.decl.Name, "a kernel uses at most %d slices; split it, or use slices of structs", maxSlices)
	}
	return k
}

// indices binds the parameters that say which index is running, and returns the others.
func (b *builder) indices(launch shape) []*types.Var {
	params := slices.Collect(b.sig.Params().Variables())
	hasGroup := len(params) > 0 && isGroup(params[0].Type())
	switch {
	case hasGroup && launch.group == 0:
		b.refuse(b.decl.Name, "a kernel that takes a group must fix its size; write %s group=256", load.KernelDirective)
	case launch.group > 0 && !hasGroup:
		b.refuse(b.decl.Type.Params, "the parameters of a kernel for groups begin with the group; write %s(g kernel.Group, ...)", b.name)
	case hasGroup:
		for _, axis := range "xyz"[:launch.dimensions] {
			index := b.newVar(fmt.Sprintf("group_%c", axis), ir.I64)
			index.Role, b.fixed[index] = ir.Index, true
			b.kernel.Indices = append(b.kernel.Indices, index)
		}
		b.vars[params[0]] = value{group: true}
		return params[1:]
	}
	for i := range launch.dimensions {
		if i >= len(params) || !types.Identical(params[i].Type(), types.Typ[types.Int]) {
			form := []string{"i", "x, y", "x, y, z"}[launch.dimensions-1]
			b.refuse(b.decl.Type.Params, "a kernel's parameters begin with its index; write %s(%s int, ...)", b.name, form)
		}
		b.kernel.Indices = append(b.kernel.Indices, b.parameter(params[i], ir.I64, ir.Index))
	}
	return params[launch.dimensions:]
}

func (b *builder) parameter(param *types.Var, t *ir.Type, role ir.Role) *ir.Var {
	v := b.newVar(param.Name(), t)
	v.Role, b.fixed[v] = role, !b.changed[param]
	b.vars[param] = value{x: v}
	return v
}

func (b *builder) functor(recv *types.Var) {
	k, t := b.kernel, types.Unalias(recv.Type())
	pointer, isPointer := t.(*types.Pointer)
	if isPointer {
		t = types.Unalias(pointer.Elem())
	}
	if isSlice(t) {
		b.refuse(position{recv}, "a slice cannot be a kernel's receiver; make it a field of a struct")
	}
	k.Name = t.(*types.Named).Obj().Name() + "_" + k.Name
	k.Receiver = &ir.Parameter{Name: b.fresh(recv.Name()), Source: recv.Type()}
	if !isPointer {
		b.bindArgument(recv, k.Receiver, t)
		return
	}
	b.vars[recv] = b.argument(recv, k.Receiver.Name, "", t)
	for _, v := range k.Values() {
		b.readOnly[v], b.fixed[v] = true, true
	}
}

// bindArgument declares a parameter that the kernel may change. Each index has its own copy of a value.
func (b *builder) bindArgument(param *types.Var, declared *ir.Parameter, t types.Type) {
	v := b.argument(param, declared.Name, "", t)
	if b.changed[param] && b.inGroup() {
		v = b.own(param.Name(), v, t)
	} else if b.changed[param] {
		v = b.ownViews(param.Name(), v)
	}
	b.vars[param] = v
}

// ownViews lets the slices in an argument be assigned to.
func (b *builder) ownViews(name string, v value) value {
	if v.view != nil {
		return b.own(name, v, types.NewSlice(types.Typ[types.Int]))
	}
	for i, f := range v.fields {
		v.fields[i] = b.ownViews(name, f)
	}
	return v
}

// argument adds a parameter, or the part of it that path selects, to the parameter block.
func (b *builder) argument(param *types.Var, root, path string, t types.Type) value {
	at, label, name := position{param}, param.Name()+path, root
	if _, generic := types.Unalias(t).(*types.TypeParam); generic && !b.isData(t) {
		b.refuse(at, "the type of %s cannot be a type parameter that stands for slices or pointers; take []T, or a generic struct of slices", label)
	}
	if fields := b.bundle(t); fields != nil {
		b.noteBundle(at, t)
		var v value
		for _, f := range fields {
			if f.Name() == "_" {
				v.fields = append(v.fields, b.zero(at, "blank", f.Type()))
			} else {
				v.fields = append(v.fields, b.argument(param, root, path+"."+f.Name(), f.Type()))
			}
		}
		return v
	}
	if path != "" {
		name = b.fresh(strings.ReplaceAll(root+path, ".", "_"))
	}
	arg := &ir.Arg{Path: root + path, Source: t}
	b.kernel.Args = append(b.kernel.Args, arg)
	switch t := t.Underlying().(type) {
	case *types.Pointer:
		b.refuse(at, "a kernel cannot take a pointer; pass %s by value, or as a slice if the kernel writes to it", label)
	case *types.Slice:
		s := &ir.Slice{Name: name, Label: label, Elem: b.sizedType(at, t.Elem())}
		arg.Slice, arg.Source = s, t.Elem()
		return value{view: &view{slice: s, off: ir.Int(0), len: &ir.Len{Slice: s}, cap: &ir.Len{Slice: s}}}
	}
	arg.Var = &ir.Var{Name: name, T: b.irType(at, t), Role: ir.Param}
	b.fixed[arg.Var] = !b.changed[param]
	return value{x: arg.Var}
}

// dropUnusedFields leaves out of the parameter block the slices of a bundle that the kernel does not
// use, so that a task neither waits for them nor moves them.
func dropUnusedFields(k *ir.Kernel) {
	dropUnusedLengths(&k.Body)
	used := map[*ir.Slice]bool{}
	ir.WalkExprs(k.Body, func(e ir.Expr) {
		switch e := e.(type) {
		case *ir.Elem:
			used[e.Slice] = true
		case *ir.Len:
			used[e.Slice] = true
		}
	})
	k.Args = slices.DeleteFunc(k.Args, func(a *ir.Arg) bool {
		return a.Slice != nil && !used[a.Slice] && strings.Contains(a.Path, ".")
	})
}

// dropUnusedLengths removes the copies of integers that nothing reads, which is what passing a bundle
// leaves of the slices that the callee does not touch.
func dropUnusedLengths(body *[]ir.Stmt) {
	uses := map[ir.Expr]int{}
	ir.WalkExprs(*body, func(e ir.Expr) { uses[e]++ })
	var sweep func(list *[]ir.Stmt)
	sweep = func(list *[]ir.Stmt) {
		for i, s := range slices.Backward(*list) {
			for _, nested := range slices.Backward(ir.Nested(s)) {
				sweep(nested)
			}
			if d, ok := s.(*ir.Declare); ok && uses[d.Var] == 0 && d.Var.T == ir.I64 {
				switch d.Init.(type) {
				case *ir.Var, *ir.Len, *ir.Const:
					uses[d.Init]--
					(*list)[i] = nil
				}
			}
		}
		*list = slices.DeleteFunc(*list, func(s ir.Stmt) bool { return s == nil })
	}
	sweep(body)
}
