package ir

import "go/types"

// Parameter is a parameter or receiver as the author declared it.
type Parameter struct {
	Name   string
	Source types.Type
}

// Arg is a part of a kernel's parameter block: exactly one of Slice and Var is set.
type Arg struct {
	Slice *Slice
	Var   *Var
	// Path is the Go expression that reaches it from a Parameter, as in "hits.x".
	Path string
	// Source is its type as the author wrote it; for a slice, its element type.
	Source types.Type
}

// Bundle is a struct of slices that a kernel takes. A task takes its twin, which has arrays.
type Bundle struct {
	Type *types.Named // generic, if it was declared so
	// Twin, Make and Wrap are the names of the twin and of the functions that return one.
	Twin, Make, Wrap string
	// Foreign says that the package of Type generates them.
	Foreign bool
}

// Kernel is a function marked //athrun:kernel, or one instance of a generic one.
type Kernel struct {
	Name     string // unique in its package: "scale", "Calib_apply"
	Source   *types.Func
	TypeArgs []types.Type

	Indices []*Var // i, or x and y, or x, y and z
	// Extents are the sizes of y and z if there is a z, since the header has only their product.
	// They are the first Values.
	Extents []*Var
	// Group is the number of threads for each index, or 0.
	Group int64
	// Reciprocal is the next of the Values in a kernel for groups. The host sets it to 0 if a GPU must run
	// the checked body, and otherwise to 2^63/nx, rounded up.
	Reciprocal *Var

	Receiver   *Parameter
	Parameters []*Parameter // after the indices
	Bundles    []*Bundle    // that they are or hold
	Args       []*Arg
	Body       []Stmt
}

// Slices lists the slice arguments in order.
func (k *Kernel) Slices() (list []*Slice) {
	for _, a := range k.Args {
		if a.Slice != nil {
			list = append(list, a.Slice)
		}
	}
	return list
}

// Values lists the by-value arguments in order.
func (k *Kernel) Values() (list []*Var) {
	list = append(list, k.Extents...)
	if k.Reciprocal != nil {
		list = append(list, k.Reciprocal)
	}
	for _, a := range k.Args {
		if a.Var != nil {
			list = append(list, a.Var)
		}
	}
	return list
}

// BlockSize is the size in bytes of the kernel's parameter block.
func (k *Kernel) BlockSize() int64 {
	size := int64(32 + 16*len(k.Slices()))
	for _, v := range k.Values() {
		size += -size&(v.T.Align-1) + v.T.Size
	}
	return size + -size&7
}

// TypeParams returns the type parameters of a function, or of a method's receiver.
func TypeParams(f *types.Func) *types.TypeParamList {
	if f.Signature().Recv() != nil {
		return f.Signature().RecvTypeParams()
	}
	return f.Signature().TypeParams()
}

// Lanes is how many threads of a GPU run in step.
const Lanes = 32
