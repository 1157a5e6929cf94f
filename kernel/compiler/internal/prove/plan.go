package prove

import (
	"github.com/athrun/athrun/kernel/compiler/internal/ir"
)

// Limits in units of cost: about one machine operation.
const (
	maxUnrollTrips = 36
	maxUnrollCost  = 12_000
	maxLightCost   = 48
	cgoCost        = 200
	// maxLoosePairs is how many overlap tests the C compiler is trusted to add itself.
	maxLoosePairs = 6
)

// Plan is a kernel with what the back ends need to know about it.
type Plan struct {
	*ir.Kernel
	Uses     map[*ir.Slice]*Use
	Assigned map[*ir.Var]int

	// The fast body leaves out hoisted checks and gathers tallies. It may run
	// when all demands are met and the slices of each pair do not overlap.
	Demands []Demand
	Apart   [][2]*ir.Slice
	Tallies []*ir.Tally

	// Vector says that the fast body has no loop whose length the data decide.
	Vector bool
	// Probe says that it vectorises only in two passes over a run of indices:
	// one that stores nothing and finds whether any index fails a check or makes
	// a cold call, and if none does, one without checks and cold calls.
	Probe bool
	// Hopeful says that a GPU thread may give up at a cold call, which would cut its
	// code in pieces, because running an index again does no harm.
	Hopeful bool
	// Loose says that the CPU code is right and fast even if slices overlap.
	Loose bool
	// Light says that memory, not arithmetic, limits the kernel.
	Light bool

	// Obstacle says why the CPU form does not vectorise, or with Partly why not all of it does.
	Obstacle string
	Partly   bool

	// Stages, if not nil, are the parts in which the CPU runs a kernel that is not Vector. Kept has the
	// variables that pass between them.
	Stages []*Stage
	Kept   []*ir.Var

	GroupPlan

	// Divisible says that CPU threads may share a launch, with the Merges of each slice.
	Divisible bool
	Merges    map[*ir.Slice][]Merge

	// Prints lists the calls of fmt.Printf.
	Prints []*ir.Print

	// Tiny is the most indices for which the Go copy beats a call into C.
	Tiny int64

	// Faults are the messages of the checks, and then those of checking mode.
	Faults []string
	sites  map[string]int
}

// Site is the position of a message in p.Faults, to which it is added if new.
func (p *Plan) Site(message string) int {
	site, ok := p.sites[message]
	if !ok {
		site = len(p.Faults)
		p.sites[message], p.Faults = site, append(p.Faults, message)
	}
	return site
}

// Function simplifies a helper, and reports whether it can neither fail, print nor
// make a cold call.
func Function(fn *ir.Func) (pure bool) {
	simplify(&fn.Body, nil)
	unroll(fn.Body, map[*ir.Func]cost{})
	return !Interrupted(fn.Body)
}

// interrupts reports whether s can leave the straight path of the fast body.
func interrupts(s ir.Stmt) bool {
	c, isCheck := s.(*ir.Check)
	_, isCold := s.(*ir.Cold)
	_, isPrint := s.(*ir.Print)
	return isCold || isPrint || isCheck && !c.Hoisted
}

// Kernel simplifies k and plans its code.
func Kernel(k *ir.Kernel) *Plan {
	f := simplify(&k.Body, k.Indices)
	p := &Plan{Kernel: k, Uses: f.uses(k), Assigned: f.assigned, Demands: f.hoist(k.Body), sites: map[string]int{}}

	all, streams, repeatable := k.Slices(), true, true
	for i, a := range all {
		x := p.Uses[a]
		streams = streams && x.Streams && a.Elem.IsScalar()
		repeatable = repeatable && (!x.Read || !x.Write)
		for _, b := range all[i+1:] {
			if y := p.Uses[b]; x.Write && (y.Write || y.Read) || y.Write && x.Read {
				p.Apart = append(p.Apart, [2]*ir.Slice{a, b})
			}
		}
	}

	c := unroll(k.Body, map[*ir.Func]cost{})
	ir.Walk(k.Body, func(s ir.Stmt) {
		switch s := s.(type) {
		case *ir.Check:
			p.Site(s.Message)
		case *ir.Print:
			p.Prints = append(p.Prints, s)
		case *ir.Cold:
			p.Hopeful = repeatable
		}
	})
	p.Hopeful = p.Hopeful && p.Prints == nil
	if p.Prints == nil {
		p.Merges, p.Divisible = f.merges(k, p.Uses)
	}
	if k.Group > 0 {
		p.planGroup(f)
		return p
	}

	if !c.loops {
		p.Tiny = cgoCost / (c.size + 8)
	}
	p.Tallies = f.tallies(k, p.Uses)
	p.Obstacle = obstacle(k.Body)
	if p.Obstacle == "" && Interrupted(k.Body) && !p.canProbe() {
		p.Obstacle = unprobeable
	}
	p.Vector = p.Obstacle == ""
	p.Probe = p.Vector && Interrupted(k.Body)
	if !p.Vector {
		p.planStages(f)
	}
	p.Loose = p.Vector && !p.Probe && streams && len(p.Apart) <= maxLoosePairs
	p.Light = p.Vector && !p.Probe && c.size <= maxLightCost
	return p
}

// canProbe reports whether a pass without stores meets the same checks and cold
// calls as the real one.
func (p *Plan) canProbe() bool {
	for _, use := range p.Uses {
		if use.loads && use.stores && !use.Streams {
			return false
		}
	}
	stored, stale, ok := map[*ir.Slice]bool{}, false, true
	visit := func(s ir.Stmt) {
		if _, isLoop := s.(*ir.Loop); isLoop {
			// A store late in one trip comes before everything in the next.
			var body []ir.Stmt
			for _, list := range ir.Nested(s) {
				body = append(body, *list...)
			}
			ir.Walk(body, func(s ir.Stmt) { noteStore(s, stored) })
			ir.Walk(body, func(s ir.Stmt) { stale = stale || loadsAny(s, stored) })
		}
		stale = stale || loadsAny(s, stored)
		ok = ok && (!stale || !interrupts(s))
		noteStore(s, stored)
	}
	ir.Walk(p.Body, visit)
	return ok
}

func noteStore(s ir.Stmt, stored map[*ir.Slice]bool) {
	if elem, ok := ir.Root(ir.Target(s)).(*ir.Elem); ok {
		stored[elem.Slice] = true
	}
}

func loadsAny(s ir.Stmt, among map[*ir.Slice]bool) bool {
	for _, e := range ir.Reads(s) {
		for _, place := range ir.Loads(e) {
			if among[ir.Root(place).(*ir.Elem).Slice] {
				return true
			}
		}
	}
	return false
}

// cost is the size of code once it is unrolled and inlined.
type cost struct {
	size  int64
	loops bool // some loop is not unrolled
}

func (c *cost) add(o cost) { c.size, c.loops = min(c.size+o.size, 1<<40), c.loops || o.loops }

// unroll marks the short constant loops, so that small matrices live in
// registers and the loop over indices is the innermost.
func unroll(body []ir.Stmt, funcs map[*ir.Func]cost) (total cost) {
	for _, s := range body {
		var c cost
		if _, isCold := s.(*ir.Cold); isCold {
			continue
		}
		for _, e := range ir.Reads(s) {
			ir.Visit(e, func(e ir.Expr) {
				switch e := e.(type) {
				case *ir.Call:
					if _, ok := funcs[e.Func]; !ok {
						funcs[e.Func] = unroll(e.Func.Body, funcs)
					}
					c.add(funcs[e.Func])
				case *ir.Binary, *ir.Builtin, *ir.Convert, *ir.Elem:
					c.size++
				}
			})
		}
		for _, list := range ir.Nested(s) {
			c.add(unroll(*list, funcs))
		}
		if _, isPhase := s.(*ir.Phase); isPhase {
			c.loops = true
		}
		if loop, ok := s.(*ir.Loop); ok {
			loop.Unroll = loop.Trips > 0 && loop.Trips <= maxUnrollTrips && !c.loops && c.size*loop.Trips <= maxUnrollCost
			c.loops = !loop.Unroll
			if loop.Unroll {
				c.size *= loop.Trips
			}
		}
		total.add(c)
	}
	return total
}
