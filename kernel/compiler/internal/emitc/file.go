// Package emitc writes the kernels of a package as one C header, which cgo
// compiles for the CPU and NVRTC for the GPU.
//
// The header is cut into named sections. A kernel's NVRTC unit is the sections
// that it needs and no others, so that a change to one kernel recompiles one.
package emitc

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/athrun/athrun/kernel/compiler/internal/ir"
	"github.com/athrun/athrun/kernel/compiler/internal/prove"
)

//go:embed prelude.txt
var prelude string

//go:embed print.txt
var printText string

// vectorMark ends the line before each loop that the C compiler is meant to vectorise.
const vectorMark = "// vector"

// sectionMark starts a section, as abi.Split expects.
const sectionMark = "\n//// "

// section is a definition, with those that it needs.
type section struct {
	name   string
	text   strings.Builder
	needs  []*section
	indent int
}

// file is a header in the making. A section is listed after all that it needs.
type file struct {
	sections []*section
	byName   map[string]*section
	*section // the one being written

	returnsFused map[*ir.Func]bool // for fusedPlaces
}

// Header returns the header's text, and for each kernel the sections of its unit.
func Header(plans []*prove.Plan) (text string, units [][]string) {
	f := &file{byName: map[string]*section{}, section: &section{}, returnsFused: map[*ir.Func]bool{}}
	f.need("prelude", func() { f.text.WriteString(prelude) })
	for _, p := range plans {
		name := f.need(Entry(p), func() { f.kernel(p) })
		units = append(units, f.byName[name].closure([]string{"prelude"}))
	}
	var all strings.Builder
	for _, s := range f.sections {
		all.WriteString(sectionMark + s.name + "\n" + s.text.String())
	}
	return all.String(), units
}

func (s *section) closure(names []string) []string {
	if slices.Contains(names, s.name) {
		return names
	}
	for _, need := range s.needs {
		names = need.closure(names)
	}
	return append(names, s.name)
}

// need makes the current section depend on another, which write fills the first
// time. It returns name.
func (f *file) need(name string, write func()) string {
	s := f.byName[name]
	if s == nil {
		outer := f.section
		s = &section{name: name}
		f.byName[name], f.section = s, s
		write()
		f.sections, f.section = append(f.sections, s), outer
	}
	if !slices.Contains(f.needs, s) {
		f.needs = append(f.needs, s)
	}
	return name
}

// line writes one line, indented by the braces that it opens and closes.
func (f *file) line(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if strings.HasPrefix(text, "}") {
		f.indent--
	}
	if text != "" && text[0] != '#' {
		f.text.WriteString(strings.Repeat("  ", f.indent))
	}
	f.text.WriteString(text + "\n")
	if strings.HasSuffix(text, "{") {
		f.indent++
	}
}

// ascii spells the letters of a Go identifier that C may not know.
func ascii(name string) string {
	var b strings.Builder
	for _, r := range name {
		if r < 0x80 {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "_u%04x", r)
		}
	}
	return b.String()
}

// local keeps an author's name clear of C's keywords and macros.
func local(name string) string { return ascii(name) + "_" }

// typeName names a type, and defines it if needed. Arrays are wrapped in
// structs, so that they are copied as in Go.
func (f *file) typeName(t *ir.Type) string {
	switch {
	case t == ir.Bool:
		return "boolean"
	case t.IsScalar():
		return t.Name
	}
	name := "t_" + ascii(t.Name)
	return f.need(name, func() {
		var copies []string
		f.line("typedef struct %s {", name)
		for i, field := range t.Fields {
			f.line("%s %s;", f.storedName(field.Type), local(t.FieldName(i)))
			copies = append(copies, fmt.Sprintf("%s = o.%[1]s", local(t.FieldName(i))))
		}
		if t.Kind == ir.Array {
			f.line("%s e[%d];", f.storedName(t.Elem), t.Len)
			copies = arrayCopy(t.Len)
		} else if len(t.Fields) == 0 {
			f.line("u8 unused;")
		}
		f.line("COPY(%s, %s)", name, strings.Join(copies, "; "))
		f.line("} %s;", name)
	})
}

// arrayCopy spells out the copy of a short array, for NVRTC merges neighbouring
// loads before it unrolls loops.
func arrayCopy(n int64) (copies []string) {
	if n > 36 {
		return []string{fmt.Sprintf("for (int i = 0; i < %d; i++) e[i] = o.e[i]", n)}
	}
	for i := range n {
		copies = append(copies, fmt.Sprintf("e[%d] = o.e[%[1]d]", i))
	}
	return copies
}

// storedName is typeName for data in memory, where C's bool does not vectorise.
func (f *file) storedName(t *ir.Type) string {
	if t == ir.Bool {
		return "u8"
	}
	return f.typeName(t)
}

// funcName names a function, and defines it if needed. It has a second form for arguments that may be
// results of an FMA.
func (f *file) funcName(fn *ir.Func, fusedArgs bool) string {
	name, given := "f_"+ascii(fn.Name), []*ir.Var(nil)
	if fusedArgs {
		name, given = "f"+name, fn.Params
	}
	return f.need(name, func() {
		var params []string
		for _, p := range fn.Params {
			params = append(params, f.typeName(p.T)+" "+local(p.Name))
		}
		if params == nil {
			params = []string{"void"}
		}
		kind := "INLINE"
		if fn.Cold {
			kind = "COLD"
		}
		f.line("%s %s %s(%s) {", kind, f.typeName(fn.Result), name, strings.Join(params, ", "))
		(&writer{file: f, fused: findFused(fn.Body, f.returnsFused, given...)}).stmts(fn.Body)
		f.line("}")
	})
}
