package inputsvc

import (
	"context"
	"fmt"
	"io"
	"math"
	"runtime"
	"sync/atomic"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/data/inputcatalog"
	"github.com/athrun/athrun/internal/data/storage"
	"github.com/athrun/athrun/internal/guard"
)

const (
	// readAhead is the number of finished blocks that may wait for the event loop.
	readAhead = 6
	// spareBlocks is the number of released blocks that are kept for their memory.
	spareBlocks = 2 * readAhead
	// mostHeld bounds the bytes of the blocks that are not released, as when they wait behind a
	// slow event, unless it takes more to give each slot an event.
	mostHeld = 32 << 20
)

// A reader decodes blocks on its own goroutine, and on helpers for the columns of each block.
type reader struct {
	*selector
	products []*product
	ready    chan *block // closed when the goroutine ends
	err      error       // why it did; set before that
	spare    chan *block
	wake     chan struct{} // tells the goroutine that there may be room for a block

	heldEvents, heldBytes atomic.Int64 // in blocks that are not released
}

func (s *selector) startReader(products []*product, skip, most int64) *reader {
	r := &reader{selector: s, products: products, ready: make(chan *block, readAhead), spare: make(chan *block, spareBlocks), wake: make(chan struct{}, 1)}
	go func() {
		defer close(r.ready)
		r.err = guard.Call(func() error { return r.readFiles(skip, most) })
	}()
	return r
}

func (r *reader) next(ctx context.Context) (interfaces.IEventBlock, error) {
	select {
	case b, ok := <-r.ready:
		if !ok {
			return nil, r.err
		}
		if len(r.ready) < readAhead/2 {
			r.rouse()
		}
		return b, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (r *reader) rouse() {
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

// release takes a block back, and lends the caller's core to the decoding of another. Workers do not
// otherwise yield: on a full machine the reader would run only once they had drained ready, and
// they would then all wait for it.
func (r *reader) release(b *block) {
	r.hold(b, -1)
	select {
	case r.spare <- b:
	default:
	}
	r.rouse()
	runtime.Gosched()
}

func (r *reader) hold(b *block, sign int64) {
	r.heldEvents.Add(sign * int64(b.len))
	r.heldBytes.Add(sign * int64(b.len) * b.plan.eventBytes)
}

func (r *reader) isFull(p *plan) bool {
	return len(r.ready) == readAhead ||
		r.heldBytes.Load() > mostHeld && r.heldEvents.Load() >= int64(r.EventDataSvc.Slots())+p.blockLen
}

// emptyBlock waits until there is room for another block, and returns one to fill.
func (r *reader) emptyBlock(p *plan) (*block, error) {
	for r.isFull(p) && r.ctx.Err() == nil {
		select {
		case <-r.wake:
		case <-r.ctx.Done():
		}
	}
	select {
	case b := <-r.spare:
		return b, r.ctx.Err()
	default:
		return &block{reader: r}, r.ctx.Err()
	}
}

// wait returns when the goroutine has ended, which it does once the selector's context has.
func (r *reader) wait() {
	for b := range r.ready {
		b.Release()
	}
}

func (r *reader) readFiles(skip, most int64) error {
	end := int64(math.MaxInt64)
	if most >= 0 && most < end-skip {
		end = skip + most
	}
	start := int64(0) // of the file, among the entries of all
	for i, f := range r.files {
		if first, last := max(skip-start, 0), min(end-start, f.Entries); first < last {
			if err := r.readFile(i, start, first, last); err != nil {
				return err
			}
		}
		start += f.Entries
	}
	return io.EOF
}

// readFile delivers the entries of file i from first up to last. start entries come before the file.
func (r *reader) readFile(i int, start, first, last int64) error {
	name := r.files[i].Name
	f, err := r.open(i)
	if err != nil {
		return fileError(name, r.products, err)
	}
	defer f.close()
	if !inputcatalog.SameContents(f.fingerprint, r.files[i].Fingerprint) {
		return fileError(name, nil, errReplaced)
	}
	p, err := r.newPlan(name, f.Table, r.products)
	if err != nil {
		return err
	}
	r.Log(nil).Debug().Msgf("Reading %d columns of %s, entries %d to %d", len(p.columns), name, first, last-1)
	decoders, err := f.Decoders(p.indices, first)
	if err != nil {
		return fileError(name, r.products, err)
	}
	defer func() {
		for _, d := range decoders {
			d.Close()
		}
	}()
	atOnce := r.threads()
	if r.Threads == 0 && storage.IsRemote(name) { // decoders then mostly wait for the server
		atOnce = max(atOnce, storage.RequestsAtOnce)
	}
	for first < last {
		b, err := r.emptyBlock(p)
		if err != nil {
			return err
		}
		// Blocks of equal length leave no short one at the end of the file.
		blocks := (last - first + p.blockLen - 1) / p.blockLen
		b.reset(p, start, first, int((last-first+blocks-1)/blocks))
		err = inParallel(len(decoders), atOnce, func(i int) error { return decoders[i].Decode(b.len, b.vectors) })
		if err == nil {
			err = inParallel(b.parts(), r.threads(), b.assemble)
		}
		if err != nil {
			// The cause is not wrapped: an io.EOF in it is no end of the input.
			return fmt.Errorf("%s: %s", name, err.Error())
		}
		first += int64(b.len)
		r.hold(b, 1)
		r.ready <- b
	}
	return nil
}
