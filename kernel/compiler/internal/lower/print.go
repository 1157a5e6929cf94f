package lower

import (
	"go/ast"
	"go/constant"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/athrun/athrun/kernel/compiler/internal/ir"
)

const printAdvice = "print with fmt.Printf or fmt.Println, in a statement of its own"

// print lowers e if it calls fmt.Printf or fmt.Println, and reports whether it does.
func (b *builder) print(e *ast.CallExpr) bool {
	f := typeutil.StaticCallee(b.info, e)
	if f == nil || f.FullName() != "fmt.Printf" && f.FullName() != "fmt.Println" {
		return false
	}
	operands := e.Args
	s := &ir.Print{Format: strings.TrimSpace(strings.Repeat("%v ", len(operands))) + "\n"}
	if f.Name() == "Printf" {
		format := b.info.Types[operands[0]].Value
		if format == nil {
			b.refuse(operands[0], "the format in a kernel is a constant; write it out")
		}
		s.Format, operands = constant.StringVal(format), operands[1:]
	}
	for _, operand := range operands {
		if text := b.info.Types[operand].Value; text != nil && text.Kind() == constant.String {
			s.Args = append(s.Args, constant.StringVal(text))
			continue
		}
		if !b.isData(b.info.TypeOf(operand)) || !b.typeOf(operand).IsScalar() {
			b.refuse(operand, "a kernel prints numbers, bools and constant strings; print the elements or fields one by one")
		}
		zero, word := b.printed(b.expr(operand))
		s.Args, s.Words = append(s.Args, zero), append(s.Words, b.hold(word))
	}
	b.emit(s)
	return true
}

// printed returns a zero of the type as which x is formatted, and the word that records x.
func (b *builder) printed(x ir.Expr) (zero any, word ir.Expr) {
	switch t := x.Type(); t.Kind {
	case ir.Boolean:
		word = b.declare("bit", ir.U64, nil)
		b.emit(&ir.If{Cond: x, Then: []ir.Stmt{&ir.Assign{Dst: word, Src: one(ir.U64)}}})
		return false, word
	case ir.Signed:
		return int64(0), b.convert(x, ir.U64)
	case ir.Unsigned:
		return uint64(0), b.convert(x, ir.U64)
	}
	word = &ir.Builtin{Op: ir.ToBits, T: ir.U64, Args: []ir.Expr{b.convert(x, ir.F64)}}
	if x.Type() == ir.F32 {
		return float32(0), word
	}
	return float64(0), word
}
