package inputsvc

import (
	"sync"
	"sync/atomic"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/guard"
)

// An input is the entries to be read from one file.
type input struct {
	index  int
	start  int64 // entries in the files before
	remote bool

	// Opening sets these, and then ready under the reader's mu.
	file *openFile
	plan *plan
	err  error

	// The reader's mu guards these. The entries from next up to end are in no stretch yet.
	ready     bool
	next, end int64
	held      int // blocks that the loop has

	// left counts the entries whose stretches are not closed.
	left    atomic.Int64
	closing sync.Once
}

func (r *reader) openInput(in *input) {
	in.left.Store(in.end - in.next)
	in.err = guard.Call(func() (err error) {
		known := r.files[in.index]
		in.file, err = r.open(in.index)
		if err != nil {
			return fileError(known.Name, r.products, err)
		}
		in.plan, err = r.newPlan(known.Name, in.file.Table, r.products)
		r.Log(nil).Debug().Msgf("Reading %d columns of %s, entries %d to %d", len(in.plan.columns), known.Name, in.next, in.end-1)
		return err
	})
	r.update(func() { in.ready = true })
}

func (in *input) close() {
	in.closing.Do(func() {
		if in.file != nil {
			in.file.close()
		}
	})
}

// cutStretch takes the next stretch of an open file. Where it ends depends only on the file and the plan.
func (in *input) cutStretch() *stretch {
	st := &stretch{input: in, first: in.next, end: in.end, err: in.err, blocks: map[int]*block{}}
	if st.err == nil {
		least := st.first + min(max(in.plan.blockLen/2, 1), st.end-st.first)
		if cutter, ok := in.file.Table.(columnar.Cutter); ok && least < st.end {
			st.end = min(max(cutter.Cut(in.plan.indices, st.first, least), least), st.end)
		}
		// Blocks of equal length leave no short one at the end.
		st.blockLen = divideUp(st.end-st.first, divideUp(st.end-st.first, in.plan.blockLen))
		st.count = int(divideUp(st.end-st.first, st.blockLen))
		st.left.Store(int64(st.count))
	}
	in.next = st.end
	return st
}

func divideUp(a, b int64) int64 { return (a-1)/b + 1 }

// A stretch is consecutive blocks of a file that one set of decoders reads, each of them only once and as
// far as something is wanted of it.
type stretch struct {
	input      *input
	first, end int64
	blockLen   int64
	count      int // of blocks

	// The reader's mu guards these. Of the blocks, so many have been given to the loop, are ready for it, and
	// have been made. blocks has those that are not released, by index.
	delivered, ready, made int
	blocks                 map[int]*block
	// The blocks before revised have been prepared for the reader's demands; all have, if they equal these.
	revised, demands int
	err              error

	// The first block sets these. There is a unit for each of the plan's columns, or one for all.
	units []unit
	// skipped takes the values of blocks that were released without them.
	skipped []*columnar.Vector

	left    atomic.Int64 // blocks that are still in use, or yet to be made
	closing sync.Once
}

// unit is decoders that run together.
type unit struct {
	mu       sync.Mutex // guards the rest, and the unit's vectors in blocks from next on
	decoders []columnar.Decoder
	next     int
	err      error // from block next
}

func (st *stretch) bounds(index int) (first int64, n int) {
	first = st.first + int64(index)*st.blockLen
	return first, int(min(st.blockLen, st.end-first))
}

func (st *stretch) blockBytes() int64 { return st.blockLen * st.input.plan.eventBytes }

// bytes estimates its decoded size, up to a bound that no sum of them can overflow.
func (st *stretch) bytes() int64 {
	if st.count == 0 {
		return 0
	}
	return int64(min(st.count, 1<<16)) * st.blockBytes()
}

// begin makes the decoders, unless they exist.
func (st *stretch) begin(r *reader) error {
	p := st.input.plan
	if st.units != nil {
		return nil
	}
	var decoders []columnar.Decoder
	err := guard.Call(func() (err error) {
		decoders, err = st.input.file.Decoders(p.indices, st.first)
		return err
	})
	if err != nil {
		return fileError(p.file, r.products, err)
	}
	st.skipped = make([]*columnar.Vector, len(p.columns))
	if len(decoders) != len(p.columns) {
		st.units = []unit{{decoders: decoders}}
		return nil
	}
	st.units = make([]unit, len(decoders))
	for i := range st.units {
		st.units[i].decoders = decoders[i : i+1]
	}
	return nil
}

// unitOf gives the unit that decodes one of the plan's columns.
func (st *stretch) unitOf(column int) int { return min(column, len(st.units)-1) }

// decode has a unit's columns decoded in a block. Decoders only go forward, so it first decodes them in
// the earlier blocks that lack them.
func (st *stretch) decode(number int, b *block) error {
	u := &st.units[number]
	u.mu.Lock()
	defer u.mu.Unlock()
	for u.next <= b.index {
		if u.err == nil {
			u.err = st.decodeNext(number, b)
		}
		if u.err != nil {
			return u.err
		}
		u.next++
	}
	if u.next == st.count {
		u.close()
	}
	return nil
}

func (st *stretch) decodeNext(number int, wanted *block) error {
	u, columns, vectors := &st.units[number], st.input.plan.columns, wanted.vectors
	if u.next < wanted.index {
		vectors = st.skipped
		if earlier := wanted.reader.use(st, u.next); earlier != nil {
			defer wanted.reader.drop(earlier)
			vectors = earlier.vectors
		}
	}
	if len(st.units) == len(columns) {
		vectors[number] = reuse(vectors[number], columns[number].Type)
	} else {
		for i, c := range columns {
			vectors[i] = reuse(vectors[i], c.Type)
		}
	}
	_, n := st.bounds(u.next)
	return guard.Call(func() (err error) {
		for i := 0; i < len(u.decoders) && err == nil; i++ {
			err = u.decoders[i].Decode(n, vectors)
		}
		return err
	})
}

// use returns a block for the caller to drop, or nil if it has been released.
func (r *reader) use(st *stretch, index int) *block {
	r.mu.Lock()
	defer r.mu.Unlock()
	b := st.blocks[index]
	if b != nil {
		b.users.Add(1)
	}
	return b
}

func (u *unit) close() {
	for _, d := range u.decoders {
		d.Close()
	}
	u.decoders = nil
}

// drop is told that a block is no longer in use.
func (st *stretch) drop() {
	if st.left.Add(-1) == 0 {
		st.close()
	}
}

// close ends its decoders, none of which is running, and closes the file after its last stretch.
func (st *stretch) close() {
	st.closing.Do(func() {
		for i := range st.units {
			st.units[i].close()
		}
		if st.input.left.Add(st.first-st.end) == 0 {
			st.input.close()
		}
	})
}
