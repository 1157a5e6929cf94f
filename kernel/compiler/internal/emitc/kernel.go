package emitc

import (
	"fmt"
	"go/token"
	"slices"
	"strings"

	"github.com/athrun/athrun/kernel/compiler/internal/ir"
	"github.com/athrun/athrun/kernel/compiler/internal/prove"
)

// Sizes of parameter blocks, in bytes.
const (
	maxLaunchBlock = 4000     // CUDA passes it as an argument
	maxCopiedBlock = 1024     // the CPU loop works on a copy, which no store can alias
	maxSharedBlock = 32 << 10 // a thread block keeps it in shared memory
)

// Entry is the C function that runs a kernel on the CPU, and its section. It
// takes whether to use wide vectors, the block and the address of each slice.
func Entry(p *prove.Plan) string { return "cpu_" + ascii(p.Name) }

// kernelWriter writes the section of one kernel.
type kernelWriter struct {
	writer
	name string
}

func (f *file) kernel(p *prove.Plan) {
	k := &kernelWriter{writer{f, p}, ascii(p.Name)}
	k.types()
	k.body()
	k.fits()
	k.line("#ifdef __CUDACC__")
	k.gpu()
	k.line("#else")
	k.cpu()
	k.line("#endif")
}

// each formats every slice, given its element type and name, and joins the
// results with a comma before each.
func (k *kernelWriter) each(format string) (list string) {
	for _, s := range k.plan.Slices() {
		elem := k.storedName(s.Elem)
		if !k.plan.Uses[s].Write {
			elem = "const " + elem
		}
		list += ", " + strings.NewReplacer("TYPE", elem, "NAME", local(s.Name)).Replace(format)
	}
	return list
}

// params declares the block and the slices; restrict promises that these do not overlap.
func (k *kernelWriter) params(restrict bool) string {
	if restrict {
		return "const block_" + k.name + " *b" + k.each("TYPE *__restrict__ NAME")
	}
	return "const block_" + k.name + " *b" + k.each("TYPE *NAME")
}

func (k *kernelWriter) args() string { return "b" + k.each("NAME") }

func (k *kernelWriter) types() {
	k.line("typedef struct {")
	k.line("i64 nx, ny;")
	k.line("u64 fault;")
	for _, s := range k.plan.Slices() {
		k.line("span %s;", local(s.Name))
	}
	for _, v := range k.plan.Values() {
		if v.T.Size > 0 {
			k.line("%s %s;", k.storedName(v.T), local(v.Name))
		}
	}
	k.line("} block_%s;", k.name)
	if len(k.plan.Tallies) > 0 {
		k.line("typedef struct {")
		for i, t := range k.plan.Tallies {
			k.line("%s t%d;", t.Dst.Type().Name, i)
		}
		k.line("} tally_%s;", k.name)
	}
}

// body writes the function for one index. It returns 0, or 1 more than the
// site of the check that failed.
func (k *kernelWriter) body() {
	params := k.params(false)
	for _, index := range k.plan.Indices {
		params += ", i64 " + local(index.Name)
	}
	if len(k.plan.Tallies) > 0 {
		params += ", tally_" + k.name + " *tally"
	}
	k.line("INLINE u32 body_%s(const int mode, %s) {", k.name, params)
	k.line("u32 odd = 0;")
	for _, v := range k.plan.Values() {
		if v.T.Size == 0 {
			k.stmt(&ir.Declare{Var: v})
		} else if k.plan.Assigned[v] > 0 {
			k.line("%s %s = b->%[2]s;", k.typeName(v.T), local(v.Name))
		}
	}
	k.stmts(k.plan.Body)
	if !ir.Ends(k.plan.Body) {
		k.line("return odd;")
	}
	k.line("}")
}

// run is the call of the body for index x, or x and y.
func (k *kernelWriter) run(mode, x string) string {
	if len(k.plan.Indices) == 2 {
		x += ", y"
	}
	if len(k.plan.Tallies) > 0 {
		x += ", &tally"
	}
	return fmt.Sprintf("body_%s(%s, %s, %s)", k.name, mode, k.args(), x)
}

func (k *kernelWriter) startTallies() {
	var identities []string
	for _, t := range k.plan.Tallies {
		identities = append(identities, constant(t.Op.Identity(t.Dst.Type())))
	}
	if identities != nil {
		k.line("tally_%s tally = {%s};", k.name, strings.Join(identities, ", "))
	}
}

// endTallies touches only places that some index reached, and so checked.
func (k *kernelWriter) endTallies() {
	for i, t := range k.plan.Tallies {
		tally := &verbatim{t.Dst.Type(), fmt.Sprint("tally.t", i)}
		k.line("if (%s != %s) %s;", tally.text, k.expr(t.Op.Identity(tally.t)), k.atomic(t.Op, t.Dst, tally))
	}
}

func (k *kernelWriter) bound(b *prove.Bound) string {
	v, _ := b.Leaf.(*ir.Var)
	switch axis := slices.Index(k.plan.Indices, v); {
	case axis >= 0:
		return "(u64)b->n" + "xy"[axis:axis+1] + " - 1"
	case b.Leaf != nil:
		return "(u64)" + k.expr(b.Leaf)
	case b.Op == token.ADD:
		return "bound_add(" + k.bound(b.X) + ", " + k.bound(b.Y) + ")"
	}
	return "bound_mul(" + k.bound(b.X) + ", " + k.bound(b.Y) + ")"
}

// fits writes the two halves of the test before a launch.
func (k *kernelWriter) fits() {
	all := func(name string, terms []string) {
		k.line("INLINE boolean %s_%s(%s) {", name, k.name, k.params(false))
		if terms == nil {
			terms = []string{"1"}
		}
		k.line("return %s;", strings.Join(terms, " &\n         "))
		k.line("}")
	}
	var fits, apart []string
	for _, d := range k.plan.Demands {
		fits = append(fits, "("+k.bound(d.Bound)+" < (u64)"+k.expr(d.Limit)+")")
	}
	extent := func(s *ir.Slice) string { return fmt.Sprintf("%s, b->%[1]s.len * %d", local(s.Name), s.Elem.Size) }
	for _, pair := range k.plan.Apart {
		apart = append(apart, "apart("+extent(pair[0])+", "+extent(pair[1])+")")
	}
	all("fits", fits)
	all("apart", apart)
}

func (k *kernelWriter) cpu() {
	p, params := k.plan, k.params(!k.plan.Loose)
	copyBlock := func() {
		if p.BlockSize() <= maxCopiedBlock {
			k.line("const block_%s copy = *b;", k.name)
			k.line("b = &copy;")
		}
	}
	scalarLoop := func(name, params, mode string) (row string) {
		k.line("NARROW u64 %s_%s(%s, i64 y, i64 from, i64 to) {", name, k.name, params)
		copyBlock()
		k.startTallies()
		k.line("for (i64 x = from; x < to; x++) {")
		k.line("const u32 site = %s;", k.run(mode, "x"))
		k.line("if (site) return fault(site, y * b->nx + x);")
		k.line("}")
		if mode == "FAST" {
			k.endTallies()
		}
		k.line("return 0;")
		k.line("}")
		return fmt.Sprintf("%s_%s(%s, y, 0, b->nx)", name, k.name, k.args())
	}
	var row string
	if !p.Vector || p.Probe {
		row = scalarLoop("scalar", params, "FAST")
	}
	if p.Vector {
		k.line("INLINE u64 vector_%s(%s, i64 y) {", k.name, params)
		copyBlock()
		k.vectorLoop()
		k.line("}")
		k.line("NARROW u64 narrow_%s(%s, i64 y) { return vector_%[1]s(%[3]s, y); }", k.name, params, k.args())
		k.line("WIDE u64 wide_%s(%s, i64 y) { return vector_%[1]s(%[3]s, y); }", k.name, params, k.args())
		row = fmt.Sprintf("wide ? wide_%s(%s, y) : narrow_%[1]s(%[2]s, y)", k.name, k.args())
	}
	var tests []string
	if len(p.Demands) > 0 {
		tests = append(tests, fmt.Sprintf("fits_%s(%s)", k.name, k.args()))
	}
	if len(p.Apart) > 0 && !p.Loose {
		tests = append(tests, fmt.Sprintf("apart_%s(%s)", k.name, k.args()))
	}
	if tests != nil {
		row = "!fast ? " + scalarLoop("checked", k.params(false), "CHECKED") + " : " + row
	}

	k.line("static u64 %s(int wide, char *block%s) {", Entry(p), k.each("char *NAMEat"))
	k.line("const block_%s *b = (const block_%[1]s *)block;", k.name)
	for _, s := range p.Slices() {
		k.line("%s *%s = (%[1]s *)%[2]sat;", k.storedName(s.Elem), local(s.Name))
	}
	if tests != nil {
		k.line("const boolean fast = %s;", strings.Join(tests, " && "))
	}
	k.line("u64 failed = 0;")
	k.line("for (i64 y = 0; y < b->ny && !failed; y++) failed = %s;", row)
	k.line("return failed;")
	k.line("}")
}

func (k *kernelWriter) vectorLoop() {
	k.line("const i64 nx = b->nx;")
	k.startTallies()
	if k.plan.Probe {
		k.line("for (i64 from = 0; from < nx; from += RUN) {")
		k.line("const i64 to = nx - from > RUN ? from + RUN : nx;")
		k.line("u32 odd = 0;")
		k.line("for (i64 x = from; x < to; x++) odd |= %s;", k.run("PROBE", "x"))
		k.line("if (odd) {")
		k.line("const u64 failed = scalar_%s(%s, y, from, to);", k.name, k.args())
		k.line("if (failed) return failed;")
		k.line("} else {")
		k.line("for (i64 x = from; x < to; x++) %s;", k.run("SURE", "x"))
		k.line("}")
		k.line("}")
	} else {
		if k.plan.Light {
			k.line("UNROLL_VECTORS")
		}
		k.line("for (i64 x = 0; x < nx; x++) %s;", k.run("SURE", "x"))
	}
	k.endTallies()
	k.line("return 0;")
}

func (k *kernelWriter) gpu() {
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
	k.line("if (flat >= n) return;")
	for _, s := range p.Slices() {
		k.line("%s *%s = GLOBAL(%[1]s, b->%[2]s);", k.storedName(s.Elem), local(s.Name))
	}
	if twoBodies {
		k.line("if (fits_%s(%s) & apart_%[1]s(%[2]s)%[3]s) flat = fast_%[1]s(%[2]s, flat, n);", k.name, k.args(), aligned)
		k.line("checked_%s(%s, flat, n);", k.name, k.args())
	} else {
		k.line("fast_%s(%s, flat, n);", k.name, k.args())
	}
	k.line("}")

	size := p.BlockSize()
	if size <= maxLaunchBlock {
		k.line(`extern "C" __global__ void athrun_one(const __grid_constant__ block_%s b) { gpu_%[1]s(&b); }`, k.name)
	}
	k.line(`extern "C" __global__ void athrun_many(const block_%s *table) {`, k.name)
	if size <= maxSharedBlock {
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
	x := "flat"
	if len(k.plan.Indices) == 1 && fast && k.plan.Light {
		// Several loads in flight per thread keep the memory busy.
		k.line("for (; flat + 3 * stride < n; flat += 4 * stride) {")
		k.line("UNROLL for (int j = 0; j < 4; j++) %s;", k.run(mode, "flat + j * stride"))
		k.line("}")
	}
	k.line(`_Pragma("unroll 1") for (; flat < n; flat += stride) {`)
	if len(k.plan.Indices) == 2 {
		k.line("const i64 y = n >> 32 ? flat / b->nx : (u32)flat / (u32)b->nx;")
		x = "flat - y * b->nx"
	}
	if mode == "HOPEFUL" {
		k.prefetch()
		k.line("if (%s) return flat;", k.run(mode, x))
	} else {
		k.line("const u32 site = %s;", k.run(mode, x))
		k.line("if (site) {")
		k.line("*(volatile u64 *)b->fault = fault(site, flat);")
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
