package emitc

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/athrun/athrun/kernel/compiler/internal/ir"
	"github.com/athrun/athrun/kernel/compiler/internal/prove"
)

// A kernel for groups has two bodies. On the CPU a phase is a loop. On a GPU every thread runs the body,
// takes its share of each phase, and leaves the stores between phases to thread 0.

// The most groups of a launch that counts as small: in all, and along an axis if there are several.
// The runtime's grid has room for each of so many.
const (
	maxSmallLaunch = 1 << 30
	smallSide      = 1 << 20
)

// between writes a statement outside the phases on a GPU.
func (w *writer) between(s ir.Stmt) {
	if _, isLoop := s.(*ir.Loop); !isLoop {
		w.barrier(s)
	}
	d, declares := s.(*ir.Declare)
	if declares && w.plan.IsShared(d.Var) {
		w.declareShared(d)
	} else if w.plan.StoredByFirst(s) {
		w.line("if (thread == 0) {")
		w.stmt(s)
		w.line("}")
	} else {
		w.stmt(s)
	}
}

func (w *writer) barrier(before ir.Stmt) {
	if w.onGPU && w.phase == nil {
		w.inModes(w.plan.Barriers[before], w.plan.CheckedBarriers[before], w.sync())
	}
}

func (w *writer) waitsBefore(s ir.Stmt) bool {
	return w.onGPU && (w.plan.Barriers[s] || w.plan.CheckedBarriers[s])
}

// inModes writes a statement for the fast body, the checked one, both or neither.
func (w *writer) inModes(fast, checked bool, statement string) {
	switch {
	case fast && checked:
		w.line("%s", statement)
	case fast:
		w.line("if (mode != CHECKED) %s", statement)
	case checked:
		w.line("if (mode == CHECKED) %s", statement)
	}
}

func (w *writer) sync() string {
	if w.plan.Group == ir.Lanes {
		return "__syncwarp();"
	}
	return "__syncthreads();"
}

// anyThread is a barrier that says whether cond holds in any thread of the group.
func (w *writer) anyThread(cond string) string {
	if w.plan.Group == ir.Lanes {
		return "any_lane(" + cond + ")"
	}
	return "__syncthreads_or(" + cond + ")"
}

func (w *writer) declareShared(d *ir.Declare) {
	v := d.Var
	if depth, own := w.plan.Own[v]; own {
		w.line("%s %s = {};", w.ownType(v.T, depth), local(v.Name))
		return
	}
	if w.plan.StoredByFirst(d) {
		w.line("if (thread == 0) %s = %s;", w.expr(v), w.bare(cmp.Or[ir.Expr](d.Init, &ir.Const{T: v.T})))
		return
	}
	word := min(v.T.Align, 4)
	w.line("UNROLL for (u32 w = 0; w < %d; w += %d) if (w + thread < %[1]d) ((u%[3]d *)&%[4]s)[w + thread] = 0;", v.T.Size/word, w.plan.Group, 8*word, w.expr(v))
}

// ownType is the array type t with one element left at the given depth.
func (w *writer) ownType(t *ir.Type, depth int) string {
	if depth == 0 {
		return fmt.Sprintf("struct { %s e[1]; }", w.storedName(t.Elem))
	}
	return fmt.Sprintf("struct { %s e[%d]; }", w.ownType(t.Elem, depth-1), t.Len)
}

// subscript is the C index of an array's element.
func (w *writer) subscript(e *ir.At) string {
	if w.onGPU {
		v, _ := ir.Root(e).(*ir.Var)
		if depth, own := w.plan.Own[v]; own && len(ir.Subscripts(e)) == depth+1 {
			return "0"
		}
	}
	return w.bare(e.Index)
}

func (w *writer) writePhase(s *ir.Phase) {
	w.phase = s
	w.countStep()
	w.line("{")
	if w.onGPU && s.ProbeOnGPU || !w.onGPU && s.Probe {
		w.line("u32 unsure = mode == CHECKED;")
		w.line("if (!unsure) {")
		w.pass(s, "PROBE")
		w.line("}")
		w.line("if (!unsure) {")
		w.pass(s, "SURE")
		w.line("} else {")
		w.pass(s, "")
		w.line("}")
	} else {
		w.pass(s, "")
	}
	w.line("}")
	w.phase = nil
	if w.onGPU && prove.CanFail(s, true) {
		w.line("%s:;", failLabel(s))
		if body := w.plan.Body; body[len(body)-1] != ir.Stmt(s) {
			w.inModes(prove.CanFail(s, false), true, "if ("+w.anyThread("odd")+") return odd ? odd : STOPPED;")
		}
	}
	w.countStep()
}

func failLabel(s *ir.Phase) string { return "failed_" + ascii(s.Thread.Name) }

// countStep keeps the count by which printed lines are put in order.
func (w *writer) countStep() {
	if w.plan.Prints != nil {
		w.line("step++;")
	}
}

// pass writes one loop over a phase, in the body's own mode if mode is "".
func (w *writer) pass(s *ir.Phase, mode string) {
	t, count, size := local(s.Thread.Name), w.bare(s.Count), w.plan.Group
	switch turns := w.plan.Turns(s); {
	case !w.onGPU && s.Vector && (mode != "" || !s.Probe):
		w.independent(s.Body)
		fallthrough
	case !w.onGPU:
		w.line("for (i64 %s = 0; %[1]s < %s; %[1]s++) {", t, count)
	case turns == 0 && s.Short:
		w.line(`_Pragma("unroll 4") for (i64 %s = thread; %[1]s < %s; %[1]s += %[3]d) {`, t, count, size)
	case turns == 0:
		w.line("for (i64 %s = thread; %[1]s < %s; %[1]s += %[3]d) {", t, count, size)
	default:
		unroll := "UNROLL"
		if s.ProbeOnGPU && mode == "" {
			unroll = `_Pragma("unroll 1")`
		}
		w.line("%s for (u32 turn = 0; turn < %d; turn++) {", unroll, turns)
		w.line("const i64 %s = turn * %d + thread;", t, size)
		if s.Count.(*ir.Const).Int()%size != 0 {
			w.line("if (%s >= %s) break;", t, count)
		}
	}
	w.passMode = mode
	if mode != "" {
		w.line("const int mode = %s;", mode)
	}
	if mode == "PROBE" {
		w.line("u32 odd = 0;")
		w.line("{")
		w.stmts(s.Body)
		w.line("} %s:;", w.label(s.Thread.Name))
		w.line("unsure |= odd;")
	} else {
		w.stmts(s.Body)
	}
	w.passMode = ""
	w.line("}")
}

// tree folds 32 values pairwise. Each lane of a GPU ends with the same bits, as the operations commute.
func (w *writer) tree(s *ir.Tree) {
	t, lane := s.Dst.T, local(s.Lane.Name)
	w.line("{")
	if w.onGPU {
		w.line("const i64 %s = thread %% %d;", lane, ir.Lanes)
		w.line("%s mine = %s;", t.Name, w.bare(s.X))
		w.line("UNROLL for (int half = %d; half > 0; half /= 2) {", ir.Lanes/2)
		w.line("const %s other = __shfl_xor_sync(~0u, mine, half);", t.Name)
		w.line("mine = %s;", w.bare(s.Op.Combine(&verbatim{t, "mine"}, &verbatim{t, "other"})))
		w.line("}")
		w.line("%s = mine;", w.expr(s.Dst))
	} else {
		w.line("%s v[%d];", t.Name, ir.Lanes)
		w.line("for (i64 %s = 0; %[1]s < %d; %[1]s++) v[%[1]s] = %[3]s;", lane, ir.Lanes, w.bare(s.X))
		for half := ir.Lanes / 2; half > 0; half /= 2 {
			w.line("for (int l = 0; l < %d; l++) v[l] = %s;", half, w.bare(s.Op.Combine(&verbatim{t, "v[l]"}, &verbatim{t, fmt.Sprintf("v[l + %d]", half)})))
		}
		w.line("%s = v[0];", w.expr(s.Dst))
	}
	w.line("}")
}

// sharedType defines the memory of one group.
func (k *kernelWriter) sharedType() {
	k.line("typedef struct {")
	for _, v := range k.plan.Shared {
		if k.plan.InSharedMemory(v) {
			k.line("%s %s;", k.storedName(v.T), local(v.Name))
		}
	}
	if !slices.ContainsFunc(k.plan.Shared, func(v *ir.Var) bool { return k.plan.InSharedMemory(v) }) {
		k.line("u8 unused;")
	}
	k.line("} shared_%s;", k.name)
}

// gpuGroups writes the function that takes a thread through its groups.
func (k *kernelWriter) gpuGroups() {
	p := k.plan
	// A compiler would move other accesses through a restricted pointer across a barrier.
	params := "const block_" + k.name + " *b"
	for _, s := range p.Slices() {
		if p.Uses[s].Write {
			params += fmt.Sprintf(", %s *%s", k.storedName(s.Elem), local(s.Name))
		} else {
			params += fmt.Sprintf(", const %s *__restrict__ %s", k.storedName(s.Elem), local(s.Name))
		}
	}
	// The fast body runs one group of a launch whose sizes are small, so that 32 bits do for most subscripts.
	k.line("INLINE void fast_%s(%s, shared_%[1]s *shared, u32 thread, u32 flat) {", k.name, params)
	k.line("record details = {}, *why = &details;")
	x := "flat"
	if len(p.Indices) > 1 {
		k.line("const u32 row = mulhi(2 * flat, %s);", k.expr(p.Reciprocal))
		k.line("const i64 y = row %% %d;", smallSide)
		k.splitRow()
		x = fmt.Sprint("(flat - row * (u32)b->nx) % ", smallSide)
	}
	k.runGroup("FAST", x)
	k.line("}")

	k.line("INLINE void checked_%s(%s, shared_%[1]s *shared, u32 thread, i64 flat, i64 n) {", k.name, k.params(false))
	k.line("for (;;) {")
	k.line("record details = {}, *why = &details;")
	k.runGroup("CHECKED", k.gpuCoordinates())
	k.line("flat += (i64)gridDim.x * %d;", p.PerBlock)
	k.line("if (flat >= n || %s) return;", k.anyThread("site"))
	k.line("}")
	k.line("}")

	k.line("INLINE void gpu_%s(const block_%[1]s *b) {", k.name)
	k.line("__shared__ shared_%s memory[%d];", k.name, p.PerBlock)
	k.line("__builtin_assume(threadIdx.x < %d);", p.Group*p.PerBlock)
	k.line("const u32 group = threadIdx.x / %d, thread = threadIdx.x %% %[1]d;", p.Group)
	k.line("if (b->skip && %s) return;", k.anyThread("__ldg((const u32 *)b->skip)"))
	k.gpuSlices()
	k.line("if (%s) {", k.expr(p.Reciprocal))
	k.line("const u32 flat = blockIdx.x * %d + group;", p.PerBlock)
	k.line("if (flat < (u32)b->nx * (u32)b->ny) fast_%s(%s, memory + group, thread, flat);", k.name, k.args())
	k.line("} else {")
	k.line("const i64 flat = (i64)blockIdx.x * %d + group, n = b->nx * b->ny;", p.PerBlock)
	k.line("if (flat < n) checked_%s(%s, memory + group, thread, flat, n);", k.name, k.args())
	k.line("}")
	k.line("}")
}

// Prepare is the C function that makes a GPU's test before the launch of a kernel for groups, given the
// block. Its threads do too little for each to make the test itself.
func Prepare(p *prove.Plan) string { return "prepare_" + ascii(p.Name) }

func (k *kernelWriter) prepare() {
	p := k.plan
	k.line("static void %s(char *block) {", Prepare(p))
	k.line("block_%s *b = (block_%[1]s *)block;", k.name)
	for _, s := range p.Slices() {
		k.line("%s *%s = (%[1]s *)b->%[2]s.addr;", k.storedName(s.Elem), local(s.Name))
	}
	small := fmt.Sprintf("b->nx > 0 && b->nx * b->ny <= %d", maxSmallLaunch)
	if len(p.Indices) > 1 {
		small += fmt.Sprintf(" && b->nx <= %d && b->ny <= %[1]d", smallSide)
	}
	for _, v := range p.Small {
		small += fmt.Sprintf(" && (u64)%s >> 31 == 0", k.expr(v))
	}
	k.line("const boolean fast = %s && fits_%s(%s) && apart_%[2]s(%[3]s);", small, k.name, k.args())
	k.line("%s = fast ? ((1ULL << 63) - 1) / b->nx + 1 : 0;", k.expr(p.Reciprocal))
	k.line("}")
}

func (k *kernelWriter) runGroup(mode, x string) {
	k.line("const u32 site = %s;", k.run(mode, x))
	k.line("if (site && site != STOPPED) report(b->fault, b->skip, site, flat, why);")
}
