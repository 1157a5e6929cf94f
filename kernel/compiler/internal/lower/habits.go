package lower

import (
	"fmt"
	"go/ast"
	"go/types"
	"strings"

	"golang.org/x/tools/go/ast/astutil"
)

const (
	rankAdvice = "an atomic operation returns nothing, as the old value would depend on the order of indices; " +
		"for a place in a list use reduce.Compact, for a rank in a bin reduce.Group, and within a group of threads group.Scan"
	floatAdvice = "floats added atomically would depend on the order of indices; " +
		"add to a reduce.Sum, use reduce.Min or reduce.Max, or within a group of threads group.Sum"
	swapAdvice = "the winner of a swap would depend on the order of indices; choose one with atomic.Min or atomic.Max, and act on it in the next task or phase"
)

// cudaNames says what to write for a name that CUDA has and Go lacks. A key matches the start of a name.
var cudaNames = []struct{ prefixes, advice string }{
	{"threadIdx blockIdx blockDim gridDim", "the kernel's first parameter is its index; in a group, use g.Index() and range over g.Threads()"},
	{"__syncthreads __syncwarp syncthreads g.Sync g.Barrier", "each loop over g.Threads() ends in a barrier; end the loop and start another"},
	{"__shfl __ballot __any_sync __all_sync __reduce g.Sum g.Min g.Max g.Scan g.Sort", "use Sum, Min, Max, Scan or Sort of package kernel/group, as in group.Sum(g, values)"},
	{"atomicCAS atomicExch atomic.CAS atomic.Exch atomic.CompareAndSwap atomic.Swap", swapAdvice},
	{"atomic.AddFloat", floatAdvice},
	{"atomic", "use Add, Min, Max, And, Or or Xor of package kernel/atomic"},
	{"printf", "use fmt.Printf"},
	{"fmaf __fma", "use kmath.FMA"},
	{"sqrtf rsqrt expf logf powf sinf cosf fabsf __expf __logf __sinf __cosf", "use package kmath"},
}

// explain adds advice to a type error that comes of writing CUDA in Go.
func explain(src source, e types.Error) error {
	for _, file := range src.pkg.Syntax {
		if e.Pos < file.FileStart || e.Pos >= file.FileEnd {
			continue
		}
		path, _ := astutil.PathEnclosingInterval(file, e.Pos, e.Pos+1)
		if advice := habit(src.pkg.TypesInfo, path, e.Msg); advice != "" {
			return fmt.Errorf("%w; %s", e, advice)
		}
	}
	return e
}

// habit returns the advice for an error at path[0], which lies within the rest of path.
func habit(info *types.Info, path []ast.Node, message string) string {
	if name, ok := path[0].(*ast.Ident); ok && strings.Contains(message, "undefined") {
		written := name.Name
		if sel, ok := path[1].(*ast.SelectorExpr); ok && sel.Sel == name {
			written = types.ExprString(sel)
			if t := info.TypeOf(sel.X); t != nil && isGroup(t) {
				written = "g." + name.Name
			}
		}
		for _, known := range cudaNames {
			for prefix := range strings.FieldsSeq(known.prefixes) {
				if strings.HasPrefix(written, prefix) {
					return known.advice
				}
			}
		}
	}
	for _, node := range path {
		call, ok := node.(*ast.CallExpr)
		if !ok {
			continue
		}
		if f := info.Uses[funcName(call.Fun)]; f == nil || f.Pkg() == nil || f.Pkg().Path() != atomicPackage {
			continue
		}
		switch {
		case strings.Contains(message, "no value"):
			return rankAdvice
		case strings.Contains(message, "does not satisfy") && strings.Contains(message, "float"):
			return floatAdvice
		}
	}
	return ""
}
