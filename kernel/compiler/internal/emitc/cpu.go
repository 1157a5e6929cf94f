package emitc

import (
	"fmt"
	"strings"
)

// copyBlock lets a loop work on a copy of the block, which no store can alias.
func (k *kernelWriter) copyBlock() {
	if k.plan.BlockSize() <= maxCopiedBlock {
		k.line("const block_%s copy = *b;", k.name)
		k.line("b = &copy;")
	}
}

// scalarLoop writes a loop over a part of a row, and returns its call for the part from first to end.
func (k *kernelWriter) scalarLoop(kind, name, params, mode string) (row string) {
	k.line("%s u64 %s_%s(%s, record *why, i64 y, i64 from, i64 to) {", kind, name, k.name, params)
	k.line("NOT_NEGATIVE(from);")
	k.copyBlock()
	k.splitRow()
	k.startTallies()
	k.line("for (i64 x = from; x < to; x++) {")
	k.line("const i64 flat = y * b->nx + x;")
	k.line("const u32 site = %s;", k.run(mode, "x"))
	k.line("if (site) return fault(site, flat);")
	k.line("}")
	if mode == "FAST" {
		k.endTallies()
	}
	k.line("return 0;")
	k.line("}")
	return fmt.Sprintf("%s_%s(%s, why, y, first, end)", name, k.name, k.args())
}

// bothWidths compiles the call for a row for each width of vector, and returns the call that chooses.
func (k *kernelWriter) bothWidths(params, row string) string {
	k.line("NARROW u64 narrow_%s(%s, record *why, i64 y, i64 first, i64 end) { return %s; }", k.name, params, row)
	k.line("WIDE u64 wide_%s(%s, record *why, i64 y, i64 first, i64 end) { return %s; }", k.name, params, row)
	return fmt.Sprintf("wide ? wide_%s(%s, why, y, first, end) : narrow_%[1]s(%[2]s, why, y, first, end)", k.name, k.args())
}

// fastRow writes the fast body's loop over a row, and returns its call.
func (k *kernelWriter) fastRow() string {
	p, params := k.plan, k.params(!k.plan.Loose)
	switch {
	case p.Group > 0 && (p.Obstacle == "" || p.Partly):
		return k.bothWidths(params, k.scalarLoop("INLINE", "groups", params, "FAST"))
	case p.Stages != nil:
		k.scalarLoop("NARROW", "scalar", params, "FAST")
		k.stages(params)
		return k.bothWidths(params, fmt.Sprintf("vector_%s(%s, why, y, first, end)", k.name, k.args()))
	case !p.Vector:
		return k.scalarLoop("NARROW", "scalar", params, "FAST")
	case p.Probe:
		k.scalarLoop("NARROW", "scalar", params, "FAST")
	}
	k.line("INLINE u64 vector_%s(%s, record *why, i64 y, i64 first, i64 end) {", k.name, params)
	k.copyBlock()
	k.splitRow()
	k.vectorLoop()
	k.line("}")
	return k.bothWidths(params, fmt.Sprintf("vector_%s(%s, why, y, first, end)", k.name, k.args()))
}

func (k *kernelWriter) cpu() {
	p, row := k.plan, k.fastRow()
	var tests []string
	if len(p.Demands) > 0 {
		tests = append(tests, fmt.Sprintf("fits_%s(%s)", k.name, k.args()))
	}
	if len(p.Apart) > 0 && !p.Loose {
		tests = append(tests, fmt.Sprintf("apart_%s(%s)", k.name, k.args()))
	}
	if tests != nil {
		row = "!fast ? " + k.scalarLoop("NARROW", "checked", k.params(false), "CHECKED") + " : " + row
	}

	k.line("static u64 %s(int wide, char *block, char *outcome%s) {", Entry(p), k.each("char *NAMEat"))
	k.line("const block_%s *b = (const block_%[1]s *)block;", k.name)
	k.line("record *why = (record *)outcome;")
	for _, s := range p.Slices() {
		k.line("%s *%s = (%[1]s *)%[2]sat;", k.storedName(s.Elem), local(s.Name))
	}
	if tests != nil {
		k.line("const boolean fast = %s;", strings.Join(tests, " && "))
	}
	k.line("u64 failed = 0;")
	k.line("i64 y = 0, first = 0, left = b->nx * b->ny;")
	k.line("if (why->to) y = why->from / b->nx, first = why->from %% b->nx, left = why->to - why->from;")
	k.line("for (; left > 0 && !failed; y++, first = 0) {")
	k.line("const i64 end = b->nx - first < left ? b->nx : first + left;")
	k.line("left -= end - first;")
	k.line("failed = %s;", row)
	k.line("}")
	k.line("return failed;")
	k.line("}")
}

func (k *kernelWriter) vectorLoop() {
	k.line("NOT_NEGATIVE(first);")
	k.startTallies()
	if k.plan.Probe {
		k.line("for (i64 from = first; from < end; from += RUN) {")
		k.line("const i64 to = end - from > RUN ? from + RUN : end;")
		k.line("u32 odd = 0;")
		k.line("for (i64 x = from; x < to; x++) odd |= %s;", k.run("PROBE", "x"))
		k.line("if (odd) {")
		k.line("const u64 failed = scalar_%s(%s, why, y, from, to);", k.name, k.args())
		k.line("if (failed) return failed;")
		k.line("} else {")
		k.line("%s", vectorMark)
		k.line("for (i64 x = from; x < to; x++) %s;", k.run("SURE", "x"))
		k.line("}")
		k.line("}")
	} else {
		if k.plan.Light {
			k.line("UNROLL_VECTORS")
		}
		k.line("%s", vectorMark)
		k.line("for (i64 x = first; x < end; x++) %s;", k.run("SURE", "x"))
	}
	k.endTallies()
	k.line("return 0;")
}
