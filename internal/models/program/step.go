package program

// step.h has these types and constants for C and CUDA.

// kind is what a step does to each row.
type kind int32

const (
	// load copies input number op to out.
	load kind = iota
	// store writes the n numbers of a as results, from column number table on. NaN loses its payload.
	store
	// product multiplies a, of outer by n numbers, by weights of n by inner, and applies op: Identity or
	// Relu. The table has a panel for each panelWidth columns: their bias, then their n rows of weights.
	product
	// unary applies op to each number of a.
	unary
	// binary combines outer by inner numbers of a and b by op.
	binary
	// reduce combines by op along the middle axis of a, which is outer by n by inner.
	reduce
	// gather takes a[i] for each i in the table, or b[^i] if i is negative.
	gather
	// walk gives, for each of the n trees in the table, the threshold of the leaf at which the outer features
	// of a end. Tree node 0 is at word number inner.
	walk
	// total adds to b the values of the leaves that a has found in the n trees in the table.
	total
)

const panelWidth = 16

type step struct {
	kind            kind
	op              int32
	out, a, b       operand
	outer, n, inner int32
	table           int32
}

// operand locates a value. For R rows at a time, one in the work space starts at R*offset, and each row has
// size numbers. A constant has the size 0, and its offset is in the program's words.
type operand struct {
	offset, size int32
	// The strides of a binary step's two axes. Each is 0 along an axis on which the operand repeats.
	outer, inner int32
}

// Unary is a function of one number.
type Unary int32

// The functions. They keep NaN, and are good to a few units in the last place; Erf is good to 1e-6.
const (
	Identity Unary = iota
	Relu
	Abs
	Sqrt
	Floor
	Exp
	Log
	Tanh
	Sigmoid
	Erf
)

// Binary is a function of two numbers.
type Binary int32

// The functions. Max and Min keep NaN, comparisons give 1 or 0, and If gives a where b is not 0, else 0.
const (
	Add Binary = iota
	Sub
	Mul
	Div
	Max
	Min
	Less
	Equal
	If
)

// treeNode tests the orderKey of a feature. Feature f has two keys: 2f puts NaN below all numbers, and
// 2f+1 above. next[1] follows if the key has reached the threshold.
//
// Leaves have negative numbers, and lead to themselves. A leaf's threshold is the bits of its value, or the
// offset of its values if it has several.
type treeNode struct {
	key, threshold int32
	next           [2]int32
}

// treeEntry starts a walk at root. A leaf has values for width columns. Entries of the width 0 fill a table
// up to a multiple of treesAtOnce.
type treeEntry struct{ root, column, width int32 }
