package emitc

import (
	"fmt"

	"github.com/athrun/athrun/kernel/compiler/internal/ir"
	"github.com/athrun/athrun/kernel/compiler/internal/prove"
)

// gpuIndices writes the function that takes a thread through its indices.
func (k *kernelWriter) gpuIndices() {
	p := k.plan
	if p.Hopeful {
		k.gpuLoop("fast", "HOPEFUL")
	} else {
		k.gpuLoop("fast", "FAST")
	}
	aligned := ""
	for _, s := range p.Slices() {
		if n := wideAlignment(s); n > 0 {
			aligned += fmt.Sprintf(" & ((u64)%s %% %d == 0)", local(s.Name), n)
		}
	}
	twoBodies := len(p.Demands)+len(p.Apart)+len(aligned) > 0 || p.Hopeful
	if twoBodies {
		k.gpuLoop("checked", "CHECKED")
	}
	k.line("INLINE void gpu_%s(const block_%[1]s *b) {", k.name)
	k.line("i64 flat = (i64)blockIdx.x * blockDim.x + threadIdx.x, n = b->nx * b->ny;")
	k.line("if (flat >= n || b->skip && __ldg((const u32 *)b->skip)) return;")
	k.gpuSlices()
	if twoBodies {
		k.line("if (fits_%s(%s) & apart_%[1]s(%[2]s)%[3]s) flat = fast_%[1]s(%[2]s, flat, n);", k.name, k.args(), aligned)
		k.line("checked_%s(%s, flat, n);", k.name, k.args())
	} else {
		k.line("fast_%s(%s, flat, n);", k.name, k.args())
	}
	k.line("}")
}

func (k *kernelWriter) gpuSlices() {
	for _, s := range k.plan.Slices() {
		k.line("%s *%s = GLOBAL(%[1]s, b->%[2]s);", k.storedName(s.Elem), local(s.Name))
	}
}

// gpuCoordinates declares the row of the index flat, and returns its column.
func (k *kernelWriter) gpuCoordinates() (x string) {
	if len(k.plan.Indices) == 1 {
		return "flat"
	}
	k.line("const i64 y = n >> 32 ? flat / b->nx : (u32)flat / (u32)b->nx;")
	k.splitRow()
	return "flat - y * b->nx"
}

func (k *kernelWriter) gpuEntries() {
	p, global := k.plan, `extern "C" __global__ void`
	if p.Group > 0 {
		global += fmt.Sprintf(" __launch_bounds__(%d)", p.Group*p.PerBlock)
	}
	size := p.BlockSize()
	if size <= maxLaunchBlock {
		k.line("%s athrun_one(const __grid_constant__ block_%s b) { gpu_%[2]s(&b); }", global, k.name)
	}
	k.line("%s athrun_many(const block_%s *table) {", global, k.name)
	if size <= maxSharedBlock && size+p.SharedBytes*p.PerBlock <= prove.MaxShared {
		k.line("__shared__ union { block_%s b; u64 words[%d]; } mine;", k.name, size/8)
		k.line("for (u32 w = threadIdx.x; w < %d; w += blockDim.x) mine.words[w] = ((const u64 *)(table + blockIdx.y))[w];", size/8)
		k.line("__syncthreads();")
		k.line("gpu_%s(&mine.b);", k.name)
	} else {
		k.line("gpu_%s(table + blockIdx.y);", k.name)
	}
	k.line("}")
}

// wideAlignment is the size of the loads, if over their own alignment, with which
// a GPU can read the elements of s when it starts on such a boundary; otherwise 0.
func wideAlignment(s *ir.Slice) int64 {
	if n := min(s.Elem.Size&-s.Elem.Size, 16); n > s.Elem.Align {
		return n
	}
	return 0
}

// prefetch asks for all the inputs of an index at once, since no load can move
// above a cold call. Small launches may read over the bus, and go without.
func (k *kernelWriter) prefetch() {
	for _, d := range k.plan.Demands {
		length, isSlice := d.Limit.(*ir.Len)
		if !isSlice || d.Bound.Leaf != ir.Expr(k.plan.Indices[0]) {
			continue
		}
		if use := k.plan.Uses[length.Slice]; use.Read && use.Streams && length.Slice.Elem.IsScalar() {
			k.line("PREFETCH_IF(n >> 20, %s[flat]);", local(length.Slice.Name))
		}
	}
}

// gpuLoop writes the loop of one thread, which returns the first index that it leaves to another loop.
func (k *kernelWriter) gpuLoop(name, mode string) {
	fast := mode != "CHECKED"
	k.line("INLINE i64 %s_%s(%s, i64 flat, i64 n) {", name, k.name, k.params(fast))
	k.line("const i64 stride = (i64)gridDim.x * blockDim.x;")
	for _, s := range k.plan.Slices() {
		if n := wideAlignment(s); n > 0 && fast {
			k.line("%s = (%s *)__builtin_assume_aligned(%[1]s, %[3]d);", local(s.Name), k.storedName(s.Elem), n)
		}
	}
	k.startTallies()
	k.line("record details = {}, *why = &details;")
	if len(k.plan.Indices) == 1 && fast && k.plan.Light {
		// Several loads in flight per thread keep the memory busy.
		k.line("for (; flat + 3 * stride < n; flat += 4 * stride) {")
		k.line("UNROLL for (int j = 0; j < 4; j++) %s;", k.run(mode, "flat + j * stride"))
		k.line("}")
	}
	k.line(`_Pragma("unroll 1") for (; flat < n; flat += stride) {`)
	x := k.gpuCoordinates()
	if mode == "HOPEFUL" {
		k.prefetch()
		k.line("if (%s) return flat;", k.run(mode, x))
	} else {
		k.line("const u32 site = %s;", k.run(mode, x))
		k.line("if (site) {")
		k.line("report(b->fault, b->skip, site, flat, why);")
		k.line("return n;")
		k.line("}")
	}
	k.line("}")
	if fast {
		k.endTallies()
	}
	k.line("return n;")
	k.line("}")
}
