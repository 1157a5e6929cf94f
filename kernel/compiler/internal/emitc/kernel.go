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
// takes whether to use wide vectors, the block, the record and the address of each slice.
func Entry(p *prove.Plan) string { return "cpu_" + ascii(p.Name) }

// kernelWriter writes the section of one kernel.
type kernelWriter struct {
	writer
	name string
}

func (f *file) kernel(p *prove.Plan) {
	k := &kernelWriter{writer{file: f, plan: p, fused: findFused(p.Body, f.returnsFused), declared: map[*ir.Var]bool{}}, ascii(p.Name)}
	k.types()
	k.fits()
	if p.Group == 0 {
		k.body()
	}
	k.line("#ifdef __CUDACC__")
	if p.Group == 0 {
		k.gpuIndices()
	} else {
		k.onGPU = true
		k.sharedType()
		k.body()
		k.gpuGroups()
		k.onGPU = false
	}
	k.gpuEntries()
	k.line("#else")
	if p.Group > 0 {
		k.body()
		k.prepare()
	}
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
	k.line("u64 skip;")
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

// bodyParams declares what the body takes after its mode.
func (k *kernelWriter) bodyParams() string {
	params := k.params(false) + ", record *why"
	for _, index := range k.plan.Indices {
		params += ", i64 " + local(index.Name)
	}
	if len(k.plan.Tallies) > 0 {
		params += ", tally_" + k.name + " *tally"
	}
	if k.plan.Prints != nil {
		params += ", i64 flat"
	}
	if k.onGPU {
		params += ", shared_" + k.name + " *shared, u32 thread"
	}
	return params
}

// copyValues declares the empty arguments, and with changed an index's own copy of those that it changes.
func (k *kernelWriter) copyValues(changed bool) {
	for _, v := range k.plan.Values() {
		if v.T.Size == 0 {
			k.stmt(&ir.Declare{Var: v})
		} else if changed && k.plan.Assigned[v] > 0 {
			k.line("%s %s = b->%[2]s;", k.typeName(v.T), local(v.Name))
		}
	}
}

// body writes the function for one index. It returns 0, or 1 more than the
// site of the check that failed.
func (k *kernelWriter) body() {
	k.line("INLINE u32 body_%s(const int mode, %s) {", k.name, k.bodyParams())
	k.line("u32 odd = 0;")
	if k.plan.Prints != nil && k.plan.Group > 0 {
		k.line("u64 step = 0;")
	}
	k.copyValues(true)
	k.stmts(k.plan.Body)
	if !ir.Ends(k.plan.Body) {
		k.line("return odd;")
	}
	k.line("}")
}

// splitRow declares iy and iz in a launch of three dimensions, where y counts the rows of all planes.
func (k *kernelWriter) splitRow() {
	if k.plan.Extents != nil {
		k.line("const i64 iz = (u64)y / %s, iy = y - iz * %[1]s;", k.expr(k.plan.Extents[0]))
	}
}

// indices lists the arguments for the indices of column x in row y.
func (k *kernelWriter) indices(x string) string {
	return x + []string{"", ", y", ", iy, iz"}[len(k.plan.Indices)-1]
}

// run is the call of the body for column x in row y.
func (k *kernelWriter) run(mode, x string) string {
	return fmt.Sprintf("body_%s(%s, %s)", k.name, mode, k.bodyArgs(x))
}

func (k *kernelWriter) bodyArgs(x string) string {
	args := k.indices(x)
	if len(k.plan.Tallies) > 0 {
		args += ", &tally"
	}
	if k.plan.Prints != nil {
		args += ", flat"
	}
	if k.onGPU {
		args += ", shared, thread"
	}
	return k.args() + ", why, " + args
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
	case b.Below:
		return "(u64)" + k.expr(b.Leaf) + " - 1"
	case axis > 0 && k.plan.Extents != nil:
		return "(u64)" + k.expr(k.plan.Extents[axis-1]) + " - 1"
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
