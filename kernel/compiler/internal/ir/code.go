package ir

import (
	"go/token"
	"math"
)

// Role says where a variable's first value comes from.
type Role uint8

// The roles of variables.
const (
	Local Role = iota
	Index      // an index of the kernel
	Param      // an argument passed by value
)

// Var is a variable, and the expression that reads it.
type Var struct {
	Name string // unique within its kernel or function
	T    *Type
	Role Role
}

// Slice is a kernel argument that lives in memory.
type Slice struct {
	Name string
	Elem *Type
	// Label is what the author calls it, as in "hits.x".
	Label string
}

// Where is a place in the source.
type Where struct {
	Line  string // "file.go:12"
	Calls string // ", in f called at file.go:30" for each helper, from the inside out
}

// Message describes a problem at the place.
func (w Where) Message(problem string) string { return w.Line + ": " + problem + w.Calls }

// Expr is a value. A chain of Member and At that ends in a Var or an Elem is
// also a place that can be assigned to.
type Expr interface{ Type() *Type }

// The expressions.
type (
	// Const is a scalar: an integer extended to 64 bits, 0 or 1, or the bits
	// of a float64.
	Const struct {
		T    *Type
		Bits uint64
	}
	// Len is the length of a slice.
	Len struct{ Slice *Slice }
	// Elem is an element of a slice.
	Elem struct {
		Slice *Slice
		Index Expr
		Where Where
	}
	// Member is the field X.Type().Fields[Field].
	Member struct {
		X     Expr
		Field int
	}
	// At is an element of an array.
	At struct {
		X, Index Expr
		Where    Where // if the author wrote it
	}
	// Unary is -X, ^X or !X.
	Unary struct {
		Op token.Token
		X  Expr
	}
	// Binary has Go's meaning. Plain is set on a shift whose count is known to
	// be less than the width.
	Binary struct {
		Op    token.Token
		X, Y  Expr
		Plain bool
	}
	// Convert has Go's meaning; from float to integer it saturates, and NaN gives 0.
	Convert struct {
		T *Type
		X Expr
	}
	// Call calls a function.
	Call struct {
		Func *Func
		Args []Expr
	}
	// Builtin is an operation that each back end provides.
	Builtin struct {
		Op   BuiltinOp
		T    *Type
		Args []Expr
	}
)

// BuiltinOp names a Builtin.
type BuiltinOp string

// The built-in operations.
const (
	Min      BuiltinOp = "min"
	Max      BuiltinOp = "max"
	Sqrt     BuiltinOp = "sqrt"
	Abs      BuiltinOp = "abs"
	Floor    BuiltinOp = "floor"
	FMA      BuiltinOp = "fma"
	ToBits   BuiltinOp = "bits"
	FromBits BuiltinOp = "frombits"
	MulHigh  BuiltinOp = "mulhi"    // of two U64
	Leading  BuiltinOp = "clz"      // zeros of a U64
	Ones     BuiltinOp = "popcount" // of a U64
)

// Type implements Expr.
func (e *Var) Type() *Type { return e.T }

// Type implements Expr.
func (e *Const) Type() *Type { return e.T }

// Type implements Expr.
func (e *Len) Type() *Type { return I64 }

// Type implements Expr.
func (e *Elem) Type() *Type { return e.Slice.Elem }

// Type implements Expr.
func (e *Member) Type() *Type { return e.X.Type().Fields[e.Field].Type }

// Type implements Expr.
func (e *At) Type() *Type { return e.X.Type().Elem }

// Type implements Expr.
func (e *Unary) Type() *Type { return e.X.Type() }

// Type implements Expr.
func (e *Binary) Type() *Type {
	if IsComparison(e.Op) {
		return Bool
	}
	return e.X.Type()
}

// Type implements Expr.
func (e *Convert) Type() *Type { return e.T }

// Type implements Expr.
func (e *Call) Type() *Type { return e.Func.Result }

// Type implements Expr.
func (e *Builtin) Type() *Type { return e.T }

// IsComparison reports whether op is one of == != < <= > >=.
func IsComparison(op token.Token) bool { return op.Precedence() == token.EQL.Precedence() }

// Int returns v as an I64.
func Int(v int64) *Const { return &Const{I64, uint64(v)} }

// Int is the value of an integer constant.
func (e *Const) Int() int64 { return int64(e.Bits) }

// Float is the value of a float constant.
func (e *Const) Float() float64 { return math.Float64frombits(e.Bits) }

// Stmt is one of the statement types of this package.
type Stmt interface{ stmt() }

type isStmt struct{}

func (isStmt) stmt() {}

// The statements.
type (
	// Declare starts a variable's life, at zero if Init is nil.
	Declare struct {
		isStmt
		Var  *Var
		Init Expr
	}
	// Assign stores Src in the place Dst.
	Assign struct {
		isStmt
		Dst, Src Expr
	}
	// Check fails the task unless X meets the rule.
	Check struct {
		isStmt
		Rule     Rule
		X, Limit Expr
		Message  string // in which {index} and {length} stand for X and Limit
		Hoisted  bool   // the test before the launch covers it
	}
	// If chooses.
	If struct {
		isStmt
		Cond       Expr
		Then, Else []Stmt
	}
	// Loop repeats Body and then Post while Cond, which may be nil, holds.
	Loop struct {
		isStmt
		Cond       Expr
		Body, Post []Stmt
		Trips      int64 // if not 0, it runs at most so often
		Unroll     bool
		// Rolled keeps a GPU from unrolling a loop in a phase: its threads share the trips, so each has few.
		Rolled bool
		Where  Where
	}
	// Block is what Break leaves.
	Block struct {
		isStmt
		Label string
		Body  []Stmt
	}
	// Break continues after an enclosing block.
	Break struct {
		isStmt
		Block *Block
	}
	// Return ends a function with X, or an index of a kernel with X nil.
	Return struct {
		isStmt
		X Expr
	}
	// Atomic combines X into the place Dst, which is in a slice or is shared by a group.
	Atomic struct {
		isStmt
		Op     AtomicOp
		Dst, X Expr
		Tally  *Tally // not nil if the fast body may gather it in a register
		Where  Where
	}
	// Cold assigns the result of a call that is seldom reached.
	Cold struct {
		isStmt
		Dst  *Var
		Call *Call
	}
	// Phase runs Body for each Thread below Count, in any order or at once. Nothing jumps out of it.
	Phase struct {
		isStmt
		Thread *Var
		Count  Expr
		Body   []Stmt
		Where  Where
		// Vector and Probe are as for a whole kernel. ProbeOnGPU lets a thread that goes round several times
		// make all its checks first, and then have all its loads in flight.
		Vector, Probe, ProbeOnGPU bool
		// Short says that the body is a few operations with no checks, so that a GPU should unroll it.
		Short bool
	}
	// Tree sets Dst to the values of X for each Lane below Lanes, combined pairwise: each with the
	// one 16 further on, then 8, and so on. It stands between phases.
	Tree struct {
		isStmt
		Op   AtomicOp
		Dst  *Var
		Lane *Var
		X    Expr
	}
	// Print records a call of fmt.Printf. Args has a constant string, or a zero of the type of one
	// of the Words, for each operand. The words are U64.
	Print struct {
		isStmt
		Format string
		Args   []any
		Words  []Expr
	}
)

// Rule is what a Check demands.
type Rule uint8

// The rules.
const (
	Below       Rule = iota // 0 <= X < Limit
	AtMost                  // 0 <= X <= Limit
	NonZero                 // X != 0
	NonNegative             // X >= 0
	Unreached               // a panic; X is nil
)

// Fails is the condition under which the check fails.
func (c *Check) Fails() Expr {
	unsigned := func(e Expr) Expr {
		if k, ok := e.(*Const); ok {
			return &Const{U64, k.Bits}
		}
		return &Convert{U64, e}
	}
	switch c.Rule {
	case Below:
		return &Binary{Op: token.GEQ, X: unsigned(c.X), Y: unsigned(c.Limit)}
	case AtMost:
		return &Binary{Op: token.GTR, X: unsigned(c.X), Y: unsigned(c.Limit)}
	case Unreached:
		return &Const{Bool, 1}
	case NonZero:
		return &Binary{Op: token.EQL, X: c.X, Y: &Const{T: c.X.Type()}}
	default:
		return &Binary{Op: token.LSS, X: c.X, Y: &Const{T: c.X.Type()}}
	}
}

// AtomicOp is the name of a function of package atomic.
type AtomicOp string

// Combine is the value that the operation leaves in a place that held old.
func (op AtomicOp) Combine(old, x Expr) Expr {
	switch op {
	case "Min":
		return &Builtin{Min, x.Type(), []Expr{old, x}}
	case "Max":
		return &Builtin{Max, x.Type(), []Expr{old, x}}
	}
	tokens := map[AtomicOp]token.Token{"Add": token.ADD, "And": token.AND, "Or": token.OR, "Xor": token.XOR}
	return &Binary{Op: tokens[op], X: old, Y: x}
}

// Identity is the operand with which the operation changes nothing.
func (op AtomicOp) Identity(t *Type) *Const {
	switch {
	case op == "Min", op == "And" && t.Kind == Unsigned:
		return &Const{t, t.Max()}
	case op == "And":
		return &Const{t, math.MaxUint64}
	case op == "Max":
		return &Const{t, uint64(t.Min())}
	}
	return &Const{T: t}
}

// Tally is a place, the same for all indices, that only one atomic operation
// touches. Dst has constant subscripts.
type Tally struct {
	Op  AtomicOp
	Dst Expr
}

// Func is a helper that has no effects and cannot fail.
type Func struct {
	Name   string
	Params []*Var
	Result *Type
	Body   []Stmt
	Cold   bool
}
