package emitc

import (
	"fmt"
	"slices"

	"github.com/athrun/athrun/kernel/compiler/internal/ir"
	"github.com/athrun/athrun/kernel/compiler/internal/prove"
)

const (
	// stageLanes is how many indices go through the stages together.
	stageLanes = 64
	// leastLanes is how few indices are faster by themselves.
	leastLanes = 8
)

// scalarsOf lists the scalar places in a variable.
func scalarsOf(place ir.Expr) (list []ir.Expr) {
	switch t := place.Type(); t.Kind {
	case ir.Array:
		for i := range t.Len {
			list = append(list, scalarsOf(&ir.At{X: place, Index: ir.Int(i)})...)
		}
	case ir.Struct:
		for i := range t.Fields {
			list = append(list, scalarsOf(&ir.Member{X: place, Field: i})...)
		}
	default:
		list = []ir.Expr{place}
	}
	return list
}

// eachKept writes a line for each scalar of the variables, given its place and the name of its array.
func (k *kernelWriter) eachKept(vars []*ir.Var, line func(place ir.Expr, name string)) {
	for _, v := range vars {
		for i, place := range scalarsOf(v) {
			line(place, fmt.Sprint(local(v.Name), i))
		}
	}
}

// stages writes the stages of a kernel, and the function that takes a row through them.
func (k *kernelWriter) stages(params string) {
	k.line("typedef struct {")
	k.eachKept(k.plan.Kept, func(place ir.Expr, name string) { k.line("%s %s[%d];", k.typeName(place.Type()), name, stageLanes) })
	k.line("boolean alive[%d], going[%[1]d];", stageLanes)
	k.line("} kept_%s;", k.name)
	for i, stage := range k.plan.Stages {
		k.stageBody(i, stage)
		if !stage.Vector || stage.Probe || stage.Loop != nil && stage.Counter == nil {
			k.stageAlone(i, stage, params)
		}
	}

	k.line("INLINE u64 vector_%s(%s, record *why, i64 y, i64 first, i64 end) {", k.name, params)
	k.line("NOT_NEGATIVE(first);")
	k.line("if (end - first < %d) return scalar_%s(%s, why, y, first, end);", leastLanes, k.name, k.args())
	k.copyBlock()
	k.splitRow()
	k.startTallies()
	k.line("kept_%s kept[1] __attribute__((aligned(64)));", k.name)
	k.line("for (i64 from = first; from < end; from += %d) {", stageLanes)
	k.line("i64 lanes = end - from < %d ? end - from : %[1]d;", stageLanes)
	k.line("u64 failed = 0;")
	for i, stage := range k.plan.Stages {
		k.line("{")
		k.runStage(i, stage)
		k.line("}")
	}
	k.line("if (failed) return failed;")
	k.line("}")
	k.endTallies()
	k.line("return 0;")
	k.line("}")
}

// counter returns the parameter and the argument for a stage's common counter, or nothing.
func (k *kernelWriter) counter(stage *prove.Stage) (param, arg string) {
	if stage.Counter == nil {
		return "", ""
	}
	v := stage.Counter.Var
	return ", " + k.typeName(v.T) + " " + local(v.Name), ", " + local(v.Name)
}

// stageBody writes a stage for one index. Like the whole body it returns 0, or 1 more than the site of a check.
func (k *kernelWriter) stageBody(i int, stage *prove.Stage) {
	counter, _ := k.counter(stage)
	k.line("INLINE u32 stage%d_%s(const int mode, %s, kept_%[2]s *kept, i64 lane%[4]s) {", i, k.name, k.bodyParams(), counter)
	k.line("u32 odd = 0;")
	k.copyValues(i == 0)
	for _, d := range stage.Again {
		k.stmt(d)
	}
	for _, v := range slices.Concat(stage.In, stage.Out) {
		if !k.declared[v] && (i > 0 || v.Role == ir.Local) {
			k.stmt(&ir.Declare{Var: v})
		}
		k.declared[v] = true
	}
	k.eachKept(stage.In, func(place ir.Expr, name string) { k.line("%s = kept->%s[lane];", k.expr(place), name) })

	alive, eachTests := "1", stage.Loop != nil && stage.Counter == nil
	if stage.Returns {
		alive = "kept->alive[lane]"
	}
	k.line("boolean alive = %s, going = 0;", alive)
	k.stage = stage
	if eachTests {
		cond := ""
		if stage.Loop.Cond != nil {
			cond = " & " + k.expr(stage.Loop.Cond)
		}
		k.line("if (kept->going[lane]%s) {", cond)
		k.stmts(stage.Body)
		k.line("going = 1;")
	} else {
		k.line("if (alive) {")
		k.stmts(stage.Body)
	}
	k.line("} left:;")
	k.stage = nil
	clear(k.declared)

	k.line("if (mode == PROBE) return odd;")
	k.eachKept(stage.Out, func(place ir.Expr, name string) { k.line("kept->%s[lane] = %s;", name, k.expr(place)) })
	if stage.Returns {
		k.line("kept->alive[lane] = alive;")
	}
	if eachTests {
		k.line("kept->going[lane] = going;")
	}
	k.line("return 0;")
	k.line("}")
}

func (k *kernelWriter) callStage(i int, stage *prove.Stage, mode string) string {
	_, counter := k.counter(stage)
	return fmt.Sprintf("stage%d_%s(%s, %s, kept, lane%s)", i, k.name, mode, k.bodyArgs("from + lane"), counter)
}

// stageAlone writes a stage's scalar loop. An index that tests a loop's condition for itself runs that to
// its end. After a fault it returns, and only the lanes before it go on, so that the first index is named.
func (k *kernelWriter) stageAlone(i int, stage *prove.Stage, params string) {
	counter, _ := k.counter(stage)
	k.line("NARROW u64 alone%d_%s(%s, record *why, i64 y, i64 from, i64 lanes, kept_%[2]s *__restrict__ kept%[4]s) {", i, k.name, params, counter)
	k.copyBlock()
	k.splitRow()
	k.startTallies()
	k.line("for (i64 lane = 0; lane < lanes; lane++) {")
	if stage.Loop != nil && stage.Counter == nil {
		k.line("while (kept->going[lane]) {")
	} else {
		k.line("{")
	}
	k.line("const u32 site = %s;", k.callStage(i, stage, "FAST"))
	k.line("if (site) return fault(site, y * b->nx + from + lane);")
	k.line("}")
	k.line("}")
	k.endTallies()
	k.line("return 0;")
	k.line("}")
}

func (k *kernelWriter) runAlone(i int, stage *prove.Stage) {
	_, counter := k.counter(stage)
	k.line("const u64 word = alone%d_%s(%s, why, y, from, lanes, kept%s);", i, k.name, k.args(), counter)
	k.line("if (word) failed = word, lanes = (word << 16 >> 16) - y * b->nx - from;")
}

func (k *kernelWriter) overLanes(statement string) {
	k.line("INDEPENDENT")
	k.line("for (i64 lane = 0; lane < lanes; lane++) %s;", statement)
}

func (k *kernelWriter) probeLanes(i int, stage *prove.Stage) {
	k.line("u32 odd = 0;")
	if stage.Probe {
		k.overLanes("odd |= " + k.callStage(i, stage, "PROBE"))
	}
}

func (k *kernelWriter) sureLanes(i int, stage *prove.Stage) {
	k.independent(stage.Body)
	k.line("for (i64 lane = 0; lane < lanes; lane++) %s;", k.callStage(i, stage, "SURE"))
}

func (k *kernelWriter) runStage(i int, stage *prove.Stage) {
	if stage.Returns && (i == 0 || !k.plan.Stages[i-1].Returns) {
		k.overLanes("kept->alive[lane] = 1")
	}
	switch {
	case !stage.Vector:
		k.runAlone(i, stage)
	case stage.Loop == nil:
		k.runVector(i, stage)
	case stage.Counter != nil:
		common := map[*ir.Var]bool{}
		for _, d := range stage.Again {
			if prove.IsCommon(d, common) {
				common[d.Var] = true
				k.stmt(d)
			}
		}
		k.stmt(stage.Counter)
		k.line("while (lanes && %s) {", k.expr(stage.Loop.Cond))
		k.runVector(i, stage)
		k.stmts(stage.Loop.Post)
		k.line("}")
	default:
		k.runInStep(i, stage)
	}
}

func (k *kernelWriter) runVector(i int, stage *prove.Stage) {
	if !stage.Probe {
		k.sureLanes(i, stage)
		return
	}
	k.probeLanes(i, stage)
	k.line("if (odd) {")
	k.runAlone(i, stage)
	k.line("} else {")
	k.sureLanes(i, stage)
	k.line("}")
}

// runInStep makes trips together while over a quarter of the lanes need them.
func (k *kernelWriter) runInStep(i int, stage *prove.Stage) {
	if stage.Returns {
		k.overLanes("kept->going[lane] = kept->alive[lane]")
	} else {
		k.overLanes("kept->going[lane] = 1")
	}
	k.line("for (i32 going = lanes; 4 * going > lanes;) {")
	k.probeLanes(i, stage)
	k.line("if (odd) break;")
	k.sureLanes(i, stage)
	k.line("going = 0;")
	k.overLanes("going += kept->going[lane]")
	k.line("}")
	k.runAlone(i, stage)
}
