package avalancheschedulersvc

import (
	"fmt"
	"sync"

	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/wiring"
)

// A view keeps its sub-slot, and so its number, until the event ends: its products and tasks may point into
// an algorithm's scratch space for that number. An event that needs more than its slot's own block takes shared
// ones, and may have to wait for them. That also bounds the memory of the views in flight.

// subslotBlock is consecutive sub-slots, each made on first use.
type subslotBlock struct {
	first int // number
	slots [wiring.SubslotBlock]*slot.Slot
}

// subslots are those of one event. While its algorithms run, whoever holds turn may use the other fields.
type subslots struct {
	turn   semaphore
	store  *slot.Slot
	shared *sharedBlocks
	// blocks begins with the slot's own.
	blocks []*subslotBlock
	// used counts the sub-slots with a view, of which the first nominal are kept through the passes of variations.
	used, nominal int
}

// sharedBlocks lends blocks to events. One event at a time, the favoured, may draw on a reserve that is as large
// as it can need. So it never waits, and the others do not wait for ever.
type sharedBlocks struct {
	numbers wiring.SubslotNumbers

	mu       sync.Mutex // guards the rest, and the blocks of an event that waits; no other lock is taken under it
	free     []*subslotBlock
	favoured *subslots
	waiting  ageQueue[blockRequest]
}

type blockRequest struct {
	worker *worker
	by     *subslots
	blocks int
}

// newSharedBlocks shares out those that follow the own blocks of the event slots.
func newSharedBlocks(numbers wiring.SubslotNumbers, eventSlots int) *sharedBlocks {
	b := &sharedBlocks{numbers: numbers}
	for i := numbers.Blocks - 1; i >= eventSlots; i-- {
		b.free = append(b.free, b.newBlock(i))
	}
	return b
}

func (b *sharedBlocks) newBlock(index int) *subslotBlock {
	return &subslotBlock{first: b.numbers.First + index*wiring.SubslotBlock}
}

func (b *sharedBlocks) newSubslots(store *slot.Slot) *subslots {
	return &subslots{turn: semaphore{free: 1}, store: store, shared: b, blocks: []*subslotBlock{b.newBlock(store.Index)}}
}

// take appends n sub-slots to a list. The worker does without its permit while it waits.
func (s *subslots) take(w *worker, list []*slot.Slot, n int) ([]*slot.Slot, error) {
	if n == 0 {
		return list, nil
	}
	s.turn.take(w)
	defer w.Acquire()
	defer s.turn.give()
	if most := s.shared.numbers.MaxViews; n > most-(s.used-s.nominal) {
		return list, fmt.Errorf("its list has %d elements, which gives the event more than the %d views that EventDataSvc.MaxViews allows", n, most)
	}
	missing := (s.used+n+wiring.SubslotBlock-1)/wiring.SubslotBlock - len(s.blocks)
	if missing > 0 {
		s.shared.borrow(blockRequest{w, s, missing})
	}
	for range n {
		block, at := s.blocks[s.used/wiring.SubslotBlock], s.used%wiring.SubslotBlock
		if block.slots[at] == nil {
			block.slots[at] = s.store.NewSubslot(block.first + at)
		}
		list = append(list, block.slots[at])
		s.used++
	}
	return list, nil
}

// keepNominal is called when the nominal pass has ended. It does nothing for nil, nor does the next.
func (s *subslots) keepNominal() {
	if s != nil {
		s.nominal = s.used
	}
}

// beginVariation frees the sub-slots of the last variation, whose tasks have ended.
func (s *subslots) beginVariation() {
	if s != nil {
		s.used = s.nominal
	}
}

// release frees those of an event that has ended.
func (s *subslots) release() {
	s.used, s.nominal = 0, 0
	if len(s.blocks) > 1 {
		s.shared.takeBack(s)
	}
}

// borrow returns when the request has been granted, perhaps without the worker's permit.
func (b *sharedBlocks) borrow(r blockRequest) {
	w := r.worker
	b.mu.Lock()
	granted := b.grant(r)
	if !granted {
		b.waiting.push(w.entry, r)
	}
	b.mu.Unlock()
	if !granted {
		w.waitInQueue()
	}
}

// grant gives an event the blocks that it asks for, if that is safe. The caller holds mu.
func (b *sharedBlocks) grant(r blockRequest) bool {
	left := len(b.free) - r.blocks
	if left < b.numbers.EventBlocks && b.favoured != r.by {
		if b.favoured != nil {
			return false
		}
		b.favoured = r.by
	}
	r.by.blocks = append(r.by.blocks, b.free[left:]...)
	b.free = b.free[:left]
	return true
}

// takeBack takes an event's shared blocks, and serves the oldest events that wait.
func (b *sharedBlocks) takeBack(from *subslots) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.free = append(b.free, from.blocks[1:]...)
	from.blocks = from.blocks[:1]
	if b.favoured == from {
		b.favoured = nil
	}
	for len(b.waiting.items) > 0 {
		granted := b.grant(b.waiting.items[0].value)
		if !granted {
			return
		}
		r, _ := b.waiting.pop()
		r.worker.unpark()
	}
}
