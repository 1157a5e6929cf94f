package inputsvc

import (
	"cmp"
	"context"
	"io"
	"math"
	"slices"
	"sync"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/data/storage"
	"github.com/athrun/athrun/internal/wiring"
)

const (
	// stretchBytes is what the stretches that are read ahead may take on average, and aheadBytes the most
	// that one of them has in blocks that wait for the event loop.
	stretchBytes = 8 << 20
	aheadBytes   = 64 << 20
	// leastWidth is how many stretches are read ahead at first. remoteWidth is the most from a server.
	leastWidth  = 2
	remoteWidth = 8
	// mostHeld bounds the bytes of the blocks that the loop has not released, as when they wait behind a slow
	// event, unless it takes more to give each slot an event or each thread a stretch. heldFiles, and four for
	// each thread, bounds the files that they keep open.
	mostHeld  = 32 << 20
	heldFiles = 128
)

// A reader gives the event loop blocks in input order. It opens several files and reads several stretches at
// once. It has no goroutine of its own: whatever makes room calls schedule, which starts one for each task.
type reader struct {
	*selector
	products []*product
	// numbers is the demand for the events' IDs.
	numbers demand
	wake    chan struct{} // tells next that it may be able to go on
	tasks   sync.WaitGroup

	// mu guards the rest, and what the stretches, blocks and demands say it does.
	mu sync.Mutex
	// inputs has what is left of the files, of which the first opened have been given a task.
	inputs []*input
	opened int
	// stretches has those with blocks that the loop has not had.
	stretches []*stretch
	// width is how many stretches may be read ahead. It grows whenever the loop has to wait, so a job that is
	// slower than its input holds little of it.
	width int
	busy  int // tasks that are preparing blocks
	// demands counts the times that something has come to be read ahead.
	demands int
	// held has the blocks that the loop has not released, and heldInputs counts their files.
	held                  map[*block]bool
	heldEvents, heldBytes int64
	heldInputs            int
	spare                 []*block
	// ended means that the loop has had the last block.
	ended bool
	// untold is an error that could not be returned where it arose.
	untold error
}

func (s *selector) startReader(products []*product, skip, most int64) *reader {
	r := &reader{selector: s, products: products, wake: make(chan struct{}, 1), width: leastWidth, held: map[*block]bool{}}
	end := int64(math.MaxInt64)
	if most >= 0 && most < end-skip {
		end = skip + most
	}
	start := int64(0) // of the file, among the entries of all
	for i, f := range r.files {
		if first, last := max(skip-start, 0), min(end-start, f.Entries); first < last {
			r.inputs = append(r.inputs, &input{index: i, start: start, next: first, end: last, remote: storage.IsRemote(f.Name)})
		}
		start += f.Entries
	}
	r.update(func() {})
	return r
}

// update makes a change under mu, and then starts whatever that allows.
func (r *reader) update(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
	r.schedule()
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

func (r *reader) next(ctx context.Context) (interfaces.IEventBlock, error) {
	for waited := false; ; waited = true {
		b, err := r.deliver(!waited)
		if b != nil {
			return b, nil
		}
		if err != nil {
			return nil, err
		}
		select {
		case <-r.wake:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// deliver returns the next block or error, or neither if the loop must wait.
func (r *reader) deliver(mayWiden bool) (*block, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer r.schedule()
	switch {
	case r.untold != nil:
		return nil, r.takeUntold()
	case len(r.stretches) == 0 && len(r.inputs) == 0:
		r.ended, r.spare = true, nil
		return nil, io.EOF
	case r.holdsTooMuch():
		return nil, nil
	case len(r.stretches) > 0 && r.stretches[0].err != nil:
		return nil, r.stretches[0].err
	case len(r.stretches) == 0 || r.stretches[0].delivered == r.stretches[0].ready:
		if mayWiden {
			r.width = min(r.width+1, max(2*r.threads()-1, leastWidth))
		}
		return nil, nil
	}
	st := r.stretches[0]
	b := st.blocks[st.delivered]
	st.delivered++
	if st.delivered == st.count {
		r.stretches = slices.Delete(r.stretches, 0, 1)
	}
	r.hold(b, 1)
	r.held[b] = true
	return b, nil
}

// release takes a block back from the loop.
func (r *reader) release(b *block) {
	r.update(func() {
		delete(r.held, b)
		r.hold(b, -1)
		for i := range b.supplies {
			b.supplies[i].demand.note(b.supplies[i].used.Load())
		}
		delete(b.stretch.blocks, b.index)
	})
	r.drop(b)
}

// drop ends one use of a block. After the last, it keeps the memory, and closes what no other block needs.
func (r *reader) drop(b *block) {
	if b.users.Add(-1) > 0 {
		return
	}
	st := b.stretch
	b.stretch = nil
	r.keep(b)
	st.drop()
}

func (r *reader) keep(b *block) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.inputs) == 0 && len(r.stretches) == 0 {
		r.spare = nil // the job may go on to many other samples
		return
	}
	// Blocks of large events are too rare, or too slow, to be worth their memory.
	if !r.ended && b.bytes() <= 2*blockBytes {
		r.spare = append(r.spare, b)
	}
}

// stop closes the files, and returns an error that nobody has been told of. The selector's context has ended.
func (r *reader) stop() error {
	r.update(func() {}) // after which no task starts
	r.tasks.Wait()
	for b := range r.held {
		b.stretch.close()
	}
	for _, st := range r.stretches {
		st.close()
	}
	for _, in := range r.inputs {
		in.close()
	}
	return r.takeUntold()
}

// The methods below need mu held.

func (r *reader) takeUntold() error {
	err := r.untold
	r.untold = nil
	return err
}

func (r *reader) hold(b *block, sign int) {
	r.heldEvents += int64(sign * b.len)
	r.heldBytes += int64(sign) * b.bytes()
	in := b.stretch.input
	if in.held == 0 || in.held+sign == 0 {
		r.heldInputs += sign
	}
	in.held += sign
}

// holdsTooMuch is never true of one block, as the loop may ask for the next before it has finished that.
func (r *reader) holdsTooMuch() bool {
	tooLarge := r.heldBytes > max(mostHeld, int64(r.threads())*stretchBytes) && r.heldEvents > int64(wiring.EventsInFlight(r.EventDataSvc, r.ApplicationMgr))
	return len(r.held) > 1 && tooLarge || r.heldInputs > heldFiles+4*r.threads()
}

func (r *reader) schedule() {
	if r.ctx.Err() != nil {
		return
	}
	r.addStretches()
	r.openInputs()
	for _, st := range r.stretches {
		r.prepareBlocks(st)
	}
}

func (r *reader) widthFor(in *input) int {
	if in.remote {
		return min(r.width, remoteWidth)
	}
	return r.width
}

// addStretches cuts stretches from the open files while there is room. A decoder may hold all of its stretch.
func (r *reader) addStretches() {
	room := int64(r.width) * stretchBytes
	for _, st := range r.stretches {
		room -= st.bytes()
	}
	for len(r.inputs) > 0 && r.inputs[0].ready && len(r.stretches) < r.widthFor(r.inputs[0]) {
		if room <= 0 && len(r.stretches) >= min(leastWidth, r.threads()) {
			return
		}
		in := r.inputs[0]
		st := in.cutStretch()
		st.demands = r.demands
		r.stretches = append(r.stretches, st)
		room -= st.bytes()
		if in.next == in.end {
			r.inputs[0] = nil
			r.inputs, r.opened = r.inputs[1:], r.opened-1
		}
	}
}

// openInputs opens the files that the next stretches are likely to come from.
func (r *reader) openInputs() {
	stretches := int64(0)
	for i, in := range r.inputs {
		if stretches >= int64(r.widthFor(in)) {
			return
		}
		stretches += 1 + (in.end-in.next)/(2*longestBlock)
		if i == r.opened {
			r.opened++
			r.tasks.Go(func() { r.openInput(in) })
		}
	}
}

// prepareBlocks starts on a stretch's next block, and again on those that lack what is now in demand.
func (r *reader) prepareBlocks(st *stretch) {
	if st.err != nil {
		return
	}
	ahead := int64(st.ready-st.delivered) * st.blockBytes()
	hasRoom := ahead < min(int64(r.width)*stretchBytes/2, aheadBytes)
	if st.made == st.ready && st.made < st.count && hasRoom && r.mayStart(st) {
		r.start(st, r.newBlock(st))
	}
	for ; st.demands != r.demands && r.mayStart(st); st.revised++ {
		st.revised = max(st.revised, st.delivered)
		if st.revised >= st.made {
			st.demands = r.demands
			return
		}
		if st.revised == st.ready {
			return // the block is still being made
		}
		r.start(st, st.blocks[st.revised])
	}
}

func (r *reader) mayStart(st *stretch) bool {
	return r.busy < r.threads() || r.Threads == 0 && st.input.remote && r.busy < remoteWidth
}

func (r *reader) newBlock(st *stretch) *block {
	b := &block{reader: r}
	if last := len(r.spare) - 1; last >= 0 {
		b = r.spare[last]
		r.spare = slices.Delete(r.spare, last, last+1)
	}
	b.stretch, b.index, b.plan = st, st.made, st.input.plan
	b.first, b.len = st.bounds(b.index)
	b.users.Store(1)
	st.blocks[b.index] = b
	st.made++
	return b
}

// start has a block prepared. The threads that other stretches leave go to its columns.
func (r *reader) start(st *stretch, b *block) {
	isNew, atOnce := b.index == st.ready, r.columnsAtOnce(st, len(r.stretches))
	r.busy++
	b.users.Add(1)
	r.tasks.Go(func() {
		var err error
		if isNew {
			b.reset()
			err = st.begin(r)
		}
		if err == nil {
			b.prepare(atOnce, func(i int) bool { return b.supplies[i].demand.ahead.Load() })
		}
		r.update(func() {
			r.busy--
			st.err = cmp.Or(st.err, err)
			if isNew && err == nil {
				st.ready++
			}
		})
		r.drop(b)
	})
}

// columnsAtOnce is how many of a stretch's decoders should run at once while so many stretches are read.
func (r *reader) columnsAtOnce(st *stretch, stretches int) int {
	n := max(1, r.threads()/stretches)
	if r.Threads == 0 && st.input.remote { // decoders then mostly wait for the server
		return max(n, storage.RequestsAtOnce)
	}
	return n
}
