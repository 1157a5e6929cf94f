package emitgo

import (
	"fmt"
	"go/types"
	"strings"

	"github.com/athrun/athrun/kernel/compiler/internal/emitc"
	"github.com/athrun/athrun/kernel/compiler/internal/ir"
	"github.com/athrun/athrun/kernel/compiler/internal/prove"
)

// Main writes the file that every build compiles. header is the name of the C
// file, and units lists the sections of it that each kernel needs. sources are the
// comments that end the file.
func Main(heading string, pkg *types.Package, plans []*prove.Plan, header string, units [][]string, sources []string) ([]byte, error) {
	f := newFile(pkg)
	f.imports["embed"] = "_"
	f.line("\n//go:embed %s\nvar kernels_text string\n", header)
	f.line("var kernels_sections = %s.Split(kernels_text)", f.use(abiPath))
	for i, p := range plans {
		k := kernelWriter{f.newWriter(p, p.Body)}
		k.task()
		k.cpu()
		k.block()
		k.run()
		k.goCopy()
		k.register(units[i]) // after the copy, which adds the faults of checking mode
	}
	code, err := f.finish(heading, "")
	if err != nil {
		return nil, err
	}
	return fmt.Appendf(code, "\n// What this code was made from, by which athruntest notices a change.\n\n%s\n", strings.Join(sources, "\n")), nil
}

// Cgo writes the file that calls the C code.
func Cgo(heading string, pkg *types.Package, plans []*prove.Plan, header string) ([]byte, error) {
	f := newFile(pkg)
	abi, unsafe := f.use(abiPath), f.use("unsafe")
	preamble := "/*\n#cgo CFLAGS: -O3 -g0\n#cgo LDFLAGS: -lm\n"
	f.line("\nvar kernels_native = %s.Trust(%q, func(wide int32) bool { return C.exact(C.int(wide)) != 0 })", abi, pkg.Path())
	for _, p := range plans {
		k, entry := kernelWriter{f.newWriter(p, nil)}, emitc.Entry(p)
		preamble += fmt.Sprintf("#cgo noescape %s\n#cgo nocallback %[1]s\n", entry)
		f.line("\nfunc c_%s(%s) uint64 {", p.Name, k.params())
		f.line("_wide, _ok := kernels_native.Use()\nif !_ok || block.NX*block.NY <= %d {\nreturn %s.Declined\n}", p.Tiny, abi)
		f.line("return uint64(C.%s(C.int(_wide), (*C.char)(%s.Pointer(block))%s))", entry, unsafe,
			k.each(",\n(*C.char)("+unsafe+".Pointer("+unsafe+".SliceData(NAME)))"))
		f.line("}")
	}
	f.later = nil // the types are in the main file
	return f.finish(heading+"\n//go:build cgo\n", fmt.Sprintf("%s#include %q\n*/\nimport \"C\"\n", preamble, header))
}

// NoCgo writes the file that stands in for that of Cgo.
func NoCgo(heading string, pkg *types.Package, plans []*prove.Plan) ([]byte, error) {
	f := newFile(pkg)
	for _, p := range plans {
		k := kernelWriter{f.newWriter(p, nil)}
		f.line("\nfunc c_%s(%s) uint64 {\nreturn %s.Declined\n}", p.Name, k.params(), f.use(abiPath))
	}
	f.later = nil // the types are in the main file
	return f.finish(heading+"\n//go:build !cgo\n", "")
}

type kernelWriter struct{ *writer }

// each formats every slice, given its element type and name.
func (k kernelWriter) each(format string) (list string) {
	for _, s := range k.plan.Slices() {
		list += strings.NewReplacer("TYPE", k.typeName(s.Elem), "NAME", s.Name).Replace(format)
	}
	return list
}

func (k kernelWriter) params() string {
	return "block *block_" + k.plan.Name + k.each(", NAME []TYPE")
}

// signature starts one of the functions that authors call, and returns the
// expressions for the size of the index space.
func (k kernelWriter) signature(suffix, result string, slice func(elem string) string) (nx, ny string) {
	var names ir.Namer
	var params []string
	receiver := ""
	for _, a := range k.plan.Args {
		switch t := k.sourceName(a.Source); {
		case a.Slice != nil:
			params = append(params, names.Name(a.Slice.Name)+" "+slice(t))
		case a != k.plan.Receiver:
			params = append(params, names.Name(a.Var.Name)+" "+t)
		default:
			receiver = fmt.Sprintf("(%s %s) ", names.Name(a.Var.Name), k.sourceName(k.plan.Source.Signature().Recv().Type()))
		}
	}
	space := names.Name("n")
	nx, ny = space, "1"
	if len(k.plan.Indices) == 2 {
		nx, ny = names.Name("nx"), names.Name("ny")
		space = nx + ", " + ny
	}
	params = append([]string{space + " int"}, params...)
	k.line("func %s%s%s(%s) %s {", receiver, k.plan.Source.Name(), suffix, strings.Join(params, ", "), result)
	return nx, ny
}

// differs reports whether the author's type is not that of the copy. If so, the
// generated code stops compiling when the author's type changes size.
func (k kernelWriter) differs(source types.Type, t *ir.Type) bool {
	name := k.sourceName(source)
	if name == k.typeName(t) {
		return false
	}
	k.once("size of "+name, func() {
		k.line("\nvar _ [%d]byte = [%s.Sizeof(*new(%s))]byte{} // if this fails, run go generate", t.Size, k.use("unsafe"), name)
	})
	return true
}

func (k kernelWriter) setValues() {
	for _, a := range k.plan.Args {
		if a.Var == nil || a.Var.T.Size == 0 {
			continue
		}
		value := a.Var.Name
		if k.differs(a.Source, a.Var.T) {
			if _, pointer := receiverType(k.plan, a).(*types.Pointer); !pointer {
				value = "&" + value
			}
			value = fmt.Sprintf("*(*%s)(%s.Pointer(%s))", k.typeName(a.Var.T), k.use("unsafe"), value)
		}
		k.line("block.%s = %s", a.Var.Name, value)
	}
}

// receiverType is the declared type of a if it is the receiver, and otherwise nil.
func receiverType(p *prove.Plan, a *ir.Arg) types.Type {
	if a != p.Receiver {
		return nil
	}
	return types.Unalias(p.Source.Signature().Recv().Type())
}

func (k kernelWriter) space() string {
	if len(k.plan.Indices) == 2 {
		return "every x below nx and y below ny"
	}
	return "every index below n"
}

func (k kernelWriter) task() {
	name, kernel := k.plan.Source.Name(), k.use(kernelPath)
	k.line("\n// %sTask returns a task that runs %[1]s for %s.", name, k.space())
	nx, ny := k.signature("Task", "*"+kernel+".Task", func(elem string) string { return kernel + ".Array[" + elem + "]" })
	block := "_"
	for _, v := range k.plan.Values() {
		if v.T.Size > 0 {
			block = "block"
		}
	}
	k.line("task, %s := kernel_%s.NewTask(%s, %s)", block, k.plan.Name, nx, ny)
	for i, s := range k.plan.Slices() {
		k.line("%s.Bind(task, %d, %s)", k.use(abiPath), i, s.Name)
	}
	k.setValues()
	k.line("return task\n}")
}

func (k kernelWriter) cpu() {
	abi := k.use(abiPath)
	k.line("\n// %sCPU runs %[1]s for %s, at once and in the caller.", k.plan.Source.Name(), k.space())
	nx, ny := k.signature("CPU", "error", func(elem string) string { return "[]" + elem })
	k.line("var block block_%s", k.plan.Name)
	k.line("if !block.SetSpace(%s, %s) {\nreturn kernel_%s.SpaceError(%[1]s, %[2]s)\n}", nx, ny, k.plan.Name)
	args := ""
	for _, a := range k.plan.Args {
		if s := a.Slice; s != nil {
			k.line("block.%s.Len = int64(len(%[1]s))", s.Name)
			if k.differs(a.Source, s.Elem) {
				args += fmt.Sprintf(", %s.Recast[%s](%s)", abi, k.typeName(s.Elem), s.Name)
			} else {
				args += ", " + s.Name
			}
		}
	}
	k.setValues()
	k.line("return kernel_%s.FaultError(run_%[1]s(&block%s))\n}", k.plan.Name, args)
}

func (k kernelWriter) block() {
	abi := k.use(abiPath)
	k.line("\ntype block_%s struct {\n%s.Header%s", k.plan.Name, abi, k.each("\nNAME "+abi+".Span"))
	for _, v := range k.plan.Values() {
		if v.T.Size > 0 {
			k.line("%s %s", v.Name, k.typeName(v.T))
		}
	}
	k.line("}")
}

func (k kernelWriter) run() {
	abi, name, args := k.use(abiPath), k.plan.Name, k.each(", NAME")
	k.line("\nfunc run_%s(%s) uint64 {", name, k.params())
	if len(k.plan.Indices) == 2 {
		k.line("if block.NX == 0 {\nreturn 0\n}")
	}
	k.line("if _fault := c_%s(block%s); _fault != %s.Declined {\nreturn _fault\n}", name, args, abi)
	k.line("if %s.Checking() {", abi)
	k.line("return go_%s[%s.Watched](%[2]s.NewWatch(%s), block%s)\n}", name, abi, strings.TrimPrefix(k.each(", "+abi+".Base(NAME)"), ", "), args)
	k.line("return go_%s[%s.Unwatched](nil, block%s)\n}", name, abi, args)
}

// goCopy writes the kernel and its loop in Go.
func (k kernelWriter) goCopy() {
	p, abi := k.plan, k.use(abiPath)
	k.line("\nfunc go_%s[_M %s.Mode](watch *%[2]s.Watch, %s) uint64 {", p.Name, abi, k.params())
	k.line("var mode _M\n_ = mode")
	arguments := func(perIndex bool) {
		for _, v := range p.Values() {
			switch {
			case perIndex != (p.Assigned[v] > 0):
			case v.T.Size == 0:
				k.define(v, "")
			case perIndex || k.read[v] && v.T.Size <= maxCopiedValue:
				k.define(v, "block."+v.Name)
			}
		}
	}
	arguments(false)
	label := ""
	ir.Walk(p.Body, func(s ir.Stmt) {
		if _, ok := s.(*ir.Return); ok {
			label = "_index:\n"
		}
	})
	if len(p.Indices) == 1 {
		k.line("%sfor flat := range block.NX {", label)
		k.define(p.Indices[0], "flat")
	} else {
		k.line("for _y := range block.NY {\n%sfor _x := range block.NX {", label)
		k.line("flat := _y*block.NX + _x\n_ = flat")
		k.define(p.Indices[0], "_x")
		k.define(p.Indices[1], "_y")
	}
	arguments(true)
	k.stmts(p.Body)
	k.line("%sreturn 0\n}", strings.Repeat("}\n", len(p.Indices)))
}

func (k kernelWriter) register(unit []string) {
	p, abi := k.plan, k.use(abiPath)
	name := p.Source.Name()
	original := name
	if p.Receiver != nil {
		name = p.Receiver.Source.(*types.Named).Obj().Name() + "." + name
		original = "(" + k.sourceName(p.Source.Signature().Recv().Type()) + ")." + original
	}
	k.line("\nvar _ = %s // so that linters see it used", original)
	k.line("\nvar kernel_%s = %s.Register(%[2]s.Spec{", p.Name, abi)
	k.line("Version: 1,\nName: %q,", k.pkg.Name()+"."+name)
	k.line("CUDA: kernels_sections.Unit(%q),", strings.Join(unit, " "))
	k.line("Slices: []%s.Slice{", abi)
	for _, s := range p.Slices() {
		use := p.Uses[s]
		var flags []string
		for i, set := range []bool{use.Read, use.Write, use.Covers, use.Streams, use.Atomic} {
			if set {
				flags = append(flags, abi+"."+[]string{"Read", "Write", "Covers", "Streams", "Atomic"}[i])
			}
		}
		if flags == nil {
			flags = []string{"0"}
		}
		k.line("{Name: %q, Access: %s},", s.Name, strings.Join(flags, "|"))
	}
	k.line("},\nFaults: []string{")
	for _, message := range p.Faults {
		k.line("%q,", message)
	}
	k.line("},\n}, func(block *block_%s) {", p.Name)
	k.line("block.Report(run_%s(block%s))\n})", p.Name, k.each(", "+abi+".View[TYPE](block.NAME)"))
}
