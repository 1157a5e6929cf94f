package emitgo

import (
	"fmt"
	"go/types"
	"slices"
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
		if i == 0 || plans[i-1].Source != p.Source {
			f.calls(slices.DeleteFunc(slices.Clone(plans), func(other *prove.Plan) bool { return other.Source != p.Source }))
		}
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
		f.line("return uint64(C.%s(C.int(_wide), (*C.char)(%s.Pointer(block)), (*C.char)(%[2]s.Pointer(_record))%s))", entry, unsafe,
			k.each(",\n(*C.char)("+unsafe+".Pointer("+unsafe+".SliceData(NAME)))"))
		f.line("}")
		if p.Group > 0 {
			f.line("\nfunc prepare_%s(block *block_%[1]s) { C.%s((*C.char)(%s.Pointer(block))) }", p.Name, emitc.Prepare(p), unsafe)
		}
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
		if p.Group > 0 {
			f.line("\nfunc prepare_%s(*block_%[1]s) {}", p.Name)
		}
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
	return "block *block_" + k.plan.Name + ", _record *" + k.use(abiPath) + ".Record" + k.each(", NAME []TYPE")
}

func (k kernelWriter) block() {
	abi := k.use(abiPath)
	k.line("\ntype block_%s struct {\n%s.Header%s\n_ %[2]s.Skip", k.plan.Name, abi, k.each("\nNAME "+abi+".Span"))
	for _, v := range k.plan.Values() {
		if v.T.Size > 0 {
			k.line("%s %s", v.Name, k.typeName(v.T))
		}
	}
	k.line("}")
}

func (k kernelWriter) run() {
	abi, name, args := k.use(abiPath), k.plan.Name, ", _record"+k.each(", NAME")
	k.line("\nfunc run_%s(%s) uint64 {", name, k.params())
	if len(k.plan.Indices) > 1 {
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
	k.line("_from, _to := _record.Part(block.NX * block.NY)")
	if len(p.Indices) == 1 {
		k.line("%sfor flat := _from; flat < _to; flat++ {", label)
		k.define(p.Indices[0], "flat")
	} else {
		k.line("for _y, _first := _from/block.NX, _from%%block.NX; _y*block.NX < _to; _y, _first = _y+1, 0 {")
		k.line("%sfor _x := _first; _x < block.NX && _y*block.NX+_x < _to; _x++ {", label)
		k.line("flat := _y*block.NX + _x\n_ = flat")
		k.define(p.Indices[0], "_x")
		if p.Extents == nil {
			k.define(p.Indices[1], "_y")
		} else {
			k.define(p.Indices[1], "_y % block."+p.Extents[0].Name)
			k.define(p.Indices[2], "_y / block."+p.Extents[0].Name)
		}
	}
	arguments(true)
	if p.Prints != nil {
		k.line("var _step int64\n_ = _step")
	}
	k.stmts(p.Body)
	k.line("%sreturn 0\n}", strings.Repeat("}\n", min(2, len(p.Indices))))
}

func (k kernelWriter) register(unit []string) {
	p, abi := k.plan, k.use(abiPath)
	name, original := k.names()
	k.line("\nvar _ = %s // so that linters see it used", original)
	k.line("\nvar kernel_%s = %s.Register(%[2]s.Spec{", p.Name, abi)
	k.line("Version: 2,\nName: %q,", k.pkg.Name()+"."+name)
	k.line("CUDA: kernels_sections.Unit(%q),", strings.Join(unit, " "))
	k.line("Dimensions: %d,", len(p.Indices))
	if p.Group > 0 {
		k.line("Group: %d,\nBlockThreads: %d,", p.Group, p.Group*p.PerBlock)
	}
	if p.Partly {
		k.line("Partly: %q,", p.Obstacle)
	} else if p.Obstacle != "" {
		k.line("Scalar: %q,", p.Obstacle)
	}
	if p.Divisible {
		k.line("Divisible: true,")
	}
	k.merges()
	k.prints()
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
		k.line("{Name: %q, Access: %s},", s.Label, strings.Join(flags, "|"))
	}
	k.line("},\nFaults: []string{")
	for _, message := range p.Faults {
		k.line("%q,", message)
	}
	k.line("},\n}, func(block *block_%s) {", p.Name)
	k.line("block.Report(run_%s(block, block.Record()%s))", p.Name, k.each(", "+abi+".View[TYPE](block.NAME)"))
	if p.Group > 0 {
		k.line("}).PreparedBy(prepare_%s)", p.Name)
	} else {
		k.line("})")
	}
}

func (k kernelWriter) merges() {
	if len(k.plan.Merges) == 0 {
		return
	}
	k.line("Merges: []%s.Merge{", k.use(abiPath))
	for i, s := range k.plan.Slices() {
		for _, m := range k.plan.Merges[s] {
			var axes []string
			for _, axis := range m.Axes {
				axes = append(axes, fmt.Sprintf("{%d, %d}", axis.Count, axis.Stride))
			}
			k.line("{Slice: %d, Op: %q, Bytes: %d, Signed: %t, Identity: %#x, Offset: %d, Axes: [][2]int64{%s}},",
				i, m.Op, m.Type.Size, m.Type.Kind == ir.Signed, m.Op.Identity(m.Type).Bits, m.Offset, strings.Join(axes, ", "))
		}
	}
	k.line("},")
}

// names returns what messages call the kernel, and the Go expression for it.
func (k kernelWriter) names() (name, original string) {
	p := k.plan
	var shown, spelled string
	if p.TypeArgs != nil {
		spelled = "[" + k.typeList(p.TypeArgs) + "]"
		shown = strings.ReplaceAll(spelled, " ", "")
	}
	if p.Receiver == nil {
		return p.Source.Name() + shown, p.Source.Name() + spelled
	}
	t, _ := pointedAt(p.Receiver.Source)
	owner := t.(*types.Named).Obj().Name()
	return owner + shown + "." + p.Source.Name(), "(*" + owner + spelled + ")." + p.Source.Name()
}

func (k kernelWriter) prints() {
	if k.plan.Prints == nil {
		return
	}
	k.line("Prints: []%s.Print{", k.use(abiPath))
	for _, call := range k.plan.Prints {
		var args []string
		for _, arg := range call.Args {
			args = append(args, fmt.Sprintf("%T(%#[1]v)", arg))
		}
		k.line("{Format: %q, Args: []any{%s}},", call.Format, strings.Join(args, ", "))
	}
	k.line("},")
}
