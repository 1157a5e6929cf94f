package rootreader

import (
	"errors"
	"math"
	"sync"

	"github.com/athrun/athrun/internal/data/columnar"
)

// A counter gives the cursors of several arrays the branch that counts their
// elements, decoding it once. The cursors move in step to within a basket, and
// it keeps the entries that the last of them may still ask for.
type counter struct {
	at layout

	mu             sync.Mutex        // guards the rest
	members        map[*cursor]int64 // the first entry that each may ask for
	reader         *cursor
	first          int64
	*counterMemory // is set while reader is
}

type counterMemory struct {
	stored, wide *columnar.Vector
	counts       []uint32 // from entry first
}

var counterPool = sync.Pool{New: func() any {
	return &counterMemory{wide: columnar.NewVector(columnar.Type{Kind: columnar.Uint32})}
}}

// newCounter returns nil unless the leaf is a column of integers.
func (t *Tree) newCounter(count *leaf) *counter {
	at, ok := t.countLayout(count)
	if !ok {
		return nil
	}
	return &counter{at: at, members: map[*cursor]int64{}}
}

// join says from which entry on a cursor expects to need counts.
func (k *counter) join(c *cursor, from int64) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.members[c] = from
}

func (k *counter) leave(c *cursor) {
	k.mu.Lock()
	defer k.mu.Unlock()
	delete(k.members, c)
	if len(k.members) == 0 {
		k.stopReading()
	}
}

func (k *counter) stopReading() {
	if k.reader != nil {
		k.reader.Close()
		counterPool.Put(k.counterMemory)
		k.reader, k.counterMemory = nil, nil
	}
}

func (k *counter) startReading(from int64) {
	k.reader, k.first = newCursor(k.at, 0, from), from
	k.counterMemory = counterPool.Get().(*counterMemory)
	k.counts = k.counts[:0]
	if t := (columnar.Type{Kind: k.at.kind}); k.stored == nil || k.stored.Type != t {
		k.stored = columnar.NewVector(t)
	}
}

// with lends the counts of n entries to use.
func (k *counter) with(c *cursor, first int64, n int, use func(counts []uint32) error) error {
	end := first + int64(n)
	if first < 0 || end > k.at.branch.entries {
		return errors.New("it has more entries than the branch that counts it")
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.members[c] = first
	keep := int64(math.MaxInt64)
	for _, from := range k.members {
		keep = min(keep, max(from, 0))
	}
	k.members[c] = end
	if k.reader == nil || keep < k.first || keep > k.reader.entry {
		k.stopReading()
		k.startReading(keep)
	}
	if end > k.reader.entry {
		k.stored.Reset()
		if err := k.reader.Decode(int(end-k.reader.entry), []*columnar.Vector{k.stored}); err != nil {
			k.stopReading()
			return err
		}
		k.wide.Convert(k.stored)
		kept := k.counts[:copy(k.counts, k.counts[keep-k.first:])]
		k.first, k.counts = keep, append(kept, columnar.Values[uint32](k.wide)...)
	}
	return use(k.counts[first-k.first : end-k.first])
}
