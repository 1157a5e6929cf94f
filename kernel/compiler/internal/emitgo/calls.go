package emitgo

import (
	"fmt"
	"go/types"
	"strings"

	"github.com/athrun/athrun/kernel/compiler/internal/ir"
	"github.com/athrun/athrun/kernel/compiler/internal/prove"
)

// callWriter writes the two functions that authors call for a kernel.
type callWriter struct {
	*file
	instances []*prove.Plan
	// sizes names the parameters for the size of the index space.
	sizes []string
}

// calls writes the Task and CPU functions of a kernel, given the plan of each of its instances.
func (f *file) calls(instances []*prove.Plan) {
	p := instances[0]
	for _, bundle := range p.Bundles {
		f.bundle(bundle)
	}
	var names ir.Namer
	for _, param := range p.Parameters {
		names.Reserve(param.Name)
	}
	if p.Receiver != nil {
		names.Reserve(p.Receiver.Name)
	}
	for param := range ir.TypeParams(p.Source).TypeParams() {
		names.Reserve(param.Obj().Name())
	}
	c := &callWriter{file: f, instances: instances}
	for _, size := range [][]string{{"n"}, {"nx", "ny"}, {"nx", "ny", "nz"}}[len(p.Indices)-1] {
		c.sizes = append(c.sizes, names.Name(size))
	}
	space := []string{"every index below n", "every x below nx and y below ny", "every x below nx, y below ny and z below nz"}[len(p.Indices)-1]
	if p.Group > 0 {
		space = fmt.Sprintf("%s, each with a group of %d threads", space, p.Group)
	}

	c.line("\n// %sTask returns a task that runs %[1]s for %s.", p.Source.Name(), space)
	c.function("Task", "*"+f.use(kernelPath)+".Task", f.taskType, c.task, "panic(%s)")
	c.line("\n// %sCPU runs %[1]s for %s, at once and in the caller.", p.Source.Name(), space)
	c.function("CPU", "error", f.sourceName, c.cpu, "return %s")
}

// function writes one of the two. missing is what it does with the error for an instance that was not compiled.
func (c *callWriter) function(suffix, result string, spell func(types.Type) string, body func(*prove.Plan), missing string) {
	p := c.instances[0]
	params := []string{strings.Join(c.sizes, ", ") + " int"}
	for _, param := range p.Parameters {
		params = append(params, param.Name+" "+spell(param.Source))
	}
	receiver := ""
	declared, passed := c.typeParams(ir.TypeParams(p.Source))
	if p.Receiver != nil {
		receiver, declared = fmt.Sprintf("(%s %s) ", p.Receiver.Name, spell(p.Receiver.Source)), ""
	}
	c.line("func %s%s%s%s(%s) %s {", receiver, p.Source.Name(), suffix, declared, strings.Join(params, ", "), result)
	if p.TypeArgs == nil {
		body(p)
		c.line("}")
		return
	}
	key := "func(" + strings.Trim(passed, "[]") + ")"
	c.line("switch any((*%s)(nil)).(type) {", key)
	for _, p := range c.instances {
		c.line("case *func(%s):", c.typeList(p.TypeArgs))
		body(p)
	}
	c.line("}\n"+missing+"\n}", fmt.Sprintf("%s.NoInstance[%s](%q)", c.use(abiPath), key, c.pkg.Name()+"."+p.Source.Name()))
}

// header returns the header's nx and ny.
func (c *callWriter) header() string {
	switch len(c.sizes) {
	case 1:
		return c.sizes[0] + ", 1"
	case 2:
		return c.sizes[0] + ", " + c.sizes[1]
	}
	return fmt.Sprintf("%s, %s.Rows(%s, %s)", c.sizes[0], c.use(abiPath), c.sizes[1], c.sizes[2])
}

func (c *callWriter) task(p *prove.Plan) {
	block := "_"
	for _, v := range p.Values() {
		if v.T.Size > 0 && v != p.Reciprocal {
			block = "block"
		}
	}
	c.line("task, %s := kernel_%s.NewTask(%s)", block, p.Name, c.header())
	position := 0
	for _, a := range p.Args {
		if a.Slice != nil {
			c.line("%s.Bind(task, %d, %s)", c.use(abiPath), position, a.Path)
			position++
		}
	}
	c.setValues(p)
	c.line("return task")
}

func (c *callWriter) cpu(p *prove.Plan) {
	abi := c.use(abiPath)
	c.line("var block block_%s", p.Name)
	c.line("if !block.SetSpace(%s) {\nreturn kernel_%s.SpaceError(%[1]s)\n}", c.header(), p.Name)
	args := ""
	for _, a := range p.Args {
		if s := a.Slice; s != nil {
			c.line("block.%s.Len = int64(len(%s))", s.Name, a.Path)
			if c.differs(p, a.Source, s.Elem) {
				args += fmt.Sprintf(", %s.Recast[%s](%s)", abi, c.typeName(s.Elem), a.Path)
			} else {
				args += ", " + a.Path
			}
		}
	}
	c.setValues(p)
	if p.Prints == nil {
		c.line("_record := new(%s.Record)", abi)
	} else {
		c.line("_record := kernel_%s.NewRecord()", p.Name)
	}
	ny := "1"
	if len(c.sizes) > 1 {
		ny = c.sizes[1]
	}
	c.line("return kernel_%s.Outcome(_record, run_%[1]s(&block, _record%s), %s, %s)", p.Name, args, c.sizes[0], ny)
}

// differs reports whether the author's type is not that of the copy. If so, the
// generated code stops compiling when the author's type changes size.
func (c *callWriter) differs(p *prove.Plan, source types.Type, t *ir.Type) bool {
	if p.TypeArgs != nil {
		return true
	}
	name := c.sourceName(source)
	if name == c.typeName(t) {
		return false
	}
	if named, ok := types.Unalias(source).(*types.Named); !ok || named.Obj().Exported() || named.Obj().Pkg() == c.pkg {
		c.once("size of "+name, func() {
			c.line("\nvar _ [%d]byte = [%s.Sizeof(*new(%s))]byte{} // if this fails, run go generate", t.Size, c.use("unsafe"), name)
		})
	}
	return true
}

func (c *callWriter) setValues(p *prove.Plan) {
	for i, extent := range p.Extents {
		c.line("block.%s = int64(%s)", extent.Name, c.sizes[i+1])
	}
	for _, a := range p.Args {
		if a.Var == nil || a.Var.T.Size == 0 {
			continue
		}
		value := a.Path
		if c.differs(p, a.Source, a.Var.T) {
			if !isPointerReceiver(p, a) {
				value = "&" + value
			}
			value = fmt.Sprintf("*(*%s)(%s.Pointer(%s))", c.typeName(a.Var.T), c.use("unsafe"), value)
		}
		c.line("block.%s = %s", a.Var.Name, value)
	}
}

func isPointerReceiver(p *prove.Plan, a *ir.Arg) bool {
	if p.Receiver == nil || a.Path != p.Receiver.Name {
		return false
	}
	_, isPointer := pointedAt(p.Receiver.Source)
	return isPointer
}

// pointedAt returns the element of t if it is a pointer, and otherwise t.
func pointedAt(t types.Type) (elem types.Type, isPointer bool) {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		return types.Unalias(pointer.Elem()), true
	}
	return types.Unalias(t), false
}
