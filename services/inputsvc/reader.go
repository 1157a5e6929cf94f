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
	// surplusStretches bounds the surplus, for each thread but one.
	surplusStretches = 4
	// mostHeld bounds the bytes of the blocks that the loop has not released, as when they wait behind a slow
	// event, unless it takes more to give each slot an event or each thread a stretch. heldFiles, and four for
	// each thread, bounds the files that they keep open.
	mostHeld  = 32 << 20
	heldFiles = 128
)

// A reader gives the event loop blocks in input order. It opens several files and reads several stretches at
// once. It has no goroutine of its own: whatever makes room calls schedule, which queues tasks. These are run,
// oldest first, by the loop's threads when they lack events, and otherwise by goroutines that run one each.
type reader struct {
	*selector
	products []*product
	// numbers is the demand for the events' IDs.
	numbers demand
	wake    chan struct{} // tells Await that it may be able to go on
	tasks   sync.WaitGroup

	// mu guards the rest, and what the stretches, blocks and demands say it does.
	mu sync.Mutex
	// inputs has what is left of the files, of which the first opened have been given a task.
	inputs []*input
	opened int
	// stretches has those with blocks that the loop has not had.
	stretches []*stretch
	// width is how many stretches of average size may be read ahead. It grows whenever the loop has to wait, so a job that is
	// slower than its input holds little of it.
	width int
	// widened means that the wait for the next block has had that effect.
	widened bool
	// surplus is how many more stretches may be read because the oldest is late, as when its thread has been
	// descheduled, and the loop's threads had nothing else to do.
	surplus int
	cores   int // the selector's threads, as of the last schedule
	busy    int // tasks that are preparing blocks, or are queued to
	// queued has the tasks that nobody has taken, and runners counts the goroutines that have yet to look for one.
	queued  []func()
	runners int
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
	for {
		b, task, err := r.Poll()
		switch {
		case b != nil || err != nil:
			return b, err
		case task != nil:
			task()
		default:
			r.Await(ctx)
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
	}
}

// Await implements wiring.InputPipeline.
func (r *reader) Await(ctx context.Context) {
	select {
	case <-r.wake:
	case <-ctx.Done():
	}
}

// Poll implements wiring.InputPipeline.
func (r *reader) Poll() (interfaces.IEventBlock, func(), error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.untold != nil:
		return nil, nil, r.takeUntold()
	case len(r.stretches) == 0 && len(r.inputs) == 0:
		r.ended, r.spare = true, nil
		return nil, nil, io.EOF
	case r.holdsTooMuch():
		return nil, r.takeTask(), nil
	case len(r.stretches) > 0 && r.stretches[0].err != nil:
		return nil, nil, r.stretches[0].err
	case len(r.stretches) == 0 || r.stretches[0].delivered == r.stretches[0].ready:
		r.widen()
		return nil, r.takeTask(), nil
	}
	return r.deliver(), nil, nil
}

// runQueued is a runner's goroutine.
func (r *reader) runQueued() {
	r.mu.Lock()
	r.runners--
	task := r.takeTask()
	r.mu.Unlock()
	if task != nil {
		task()
	}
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

// deliver takes the next block, which is ready.
func (r *reader) deliver() *block {
	st := r.stretches[0]
	b := st.blocks[st.delivered]
	st.delivered++
	if st.delivered == st.count {
		r.stretches = slices.Delete(r.stretches, 0, 1)
		r.surplus = max(r.surplus-1, 0)
	}
	r.hold(b, 1)
	r.held[b] = true
	r.widened = false
	r.schedule()
	return b
}

// widen is for when the next block is not ready.
func (r *reader) widen() {
	if !r.widened {
		r.width, r.widened = min(r.width+1, max(2*r.cores-1, leastWidth)), true
		r.schedule()
	}
	if len(r.queued) == 0 && r.busy < r.cores {
		r.surplus = min(r.surplus+1, surplusStretches*(r.cores-1))
		r.schedule()
	}
}

// enqueue has a task run. One that may wait for a server is kept from the loop's threads, which have to notice a signal.
func (r *reader) enqueue(in *input, task func()) {
	if in.remote {
		r.tasks.Go(task)
		return
	}
	r.queued = append(r.queued, task)
	if r.runners < len(r.queued) {
		r.runners++
		r.tasks.Go(r.runQueued)
	}
}

// takeTask returns the oldest queued task, or nil.
func (r *reader) takeTask() func() {
	if len(r.queued) == 0 {
		return nil
	}
	task := r.queued[0]
	r.queued = slices.Delete(r.queued, 0, 1)
	return task
}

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
	tooLarge := r.heldBytes > max(mostHeld, int64(r.cores)*stretchBytes) && r.heldEvents > int64(wiring.EventsInFlight(r.EventDataSvc, r.ApplicationMgr))
	return len(r.held) > 1 && tooLarge || r.heldInputs > heldFiles+4*r.cores
}

func (r *reader) schedule() {
	if r.ctx.Err() != nil {
		return
	}
	r.cores = r.threads()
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
	return min(r.width, max(r.cores, leastWidth)) + r.surplus // what is read early leaves the caches before its turn
}

// addStretches cuts stretches from the open files while there is room. A decoder may hold all of its stretch.
func (r *reader) addStretches() {
	room := int64(r.width) * stretchBytes
	for _, st := range r.stretches {
		room -= st.bytes()
	}
	for len(r.inputs) > 0 && r.inputs[0].ready && len(r.stretches) < r.widthFor(r.inputs[0]) {
		if room <= 0 && len(r.stretches) >= min(leastWidth, r.cores) {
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
			r.enqueue(in, func() { r.openInput(in) })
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
	return r.busy < r.cores || r.Threads == 0 && st.input.remote && r.busy < remoteWidth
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
	r.enqueue(st.input, func() {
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
