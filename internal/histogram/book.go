package histogram

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/athrun/athrun/internal/cacheline"
	"github.com/athrun/athrun/internal/event/slot"
)

const (
	// allTallyBytes is shared out among the tallies, each of which gets between the other two.
	allTallyBytes   = 16 << 20
	leastTallyBytes = 256 << 10
	mostTallyBytes  = 2 << 20

	// These are what a tally charges for a part with one axis, a page of it, and a cell of a page.
	partBytes = 256
	pageBytes = 96
	cellBytes = 32

	// staleMisses is how many fills a full tally turns away before it starts afresh, in case the job has
	// moved on to other histograms.
	staleMisses = 1 << 20

	// slotFills is shared out among the journals of a slot, none of which waits for more than batchFills.
	slotFills  = 4096
	batchFills = 64

	// A journal takes some hundred bytes in every slot, which is more than a small histogram. So only the first
	// ownJournals components have their own, and later ones share them in groups, at the cost of a lock.
	ownJournals  = 256
	journalGroup = 128
)

// Book takes the fills for all the totals of a job, from any number of threads.
type Book struct {
	totals atomic.Int64
	// These are fixed before the first slot is made. latest is what the last of the components got.
	components, journals int
	latest               Journals

	tallies []*tally
	// tallyBytes is the room in each tally.
	tallyBytes int
	// recent leads a thread to the tally that is in its core's cache, and next gives the others one in turn.
	recent sync.Pool
	next   atomic.Uint64
}

// tally is one thread's sums for as many totals and pages as fit. mu guards all of it, and comes before
// a total's locks.
type tally struct {
	mu     sync.Mutex
	parts  []*part // by Total.index
	bytes  int
	misses int
}

// part is what a tally has for one total.
type part struct {
	of *Total
	statistics
	// heads hold what addMoments has added to the first two moments.
	heads [2]head
	pages []*page // empty if the total has so many that the list would crowd the tally
}

// NewBook returns a book with a tally for each processor.
func NewBook() *Book {
	b := &Book{tallies: make([]*tally, runtime.GOMAXPROCS(0))}
	b.tallyBytes = min(max(allTallyBytes/len(b.tallies), leastTallyBytes), mostTallyBytes)
	for i := range b.tallies {
		b.tallies[i] = cacheline.New[tally]()
	}
	return b
}

// Journals is where a component's fills wait for their events to end.
type Journals struct {
	Fills     *slot.Journal[Fill]
	Summaries *slot.Journal[*Summary]
}

// NextJournals returns those for one more component. shared means that algorithms of one event may fill its
// histograms at once.
func (b *Book) NextJournals(layout *slot.Layout, shared bool) Journals {
	grouped := b.components >= ownJournals
	if !grouped || (b.components-ownJournals)%journalGroup == 0 {
		b.journals++
		b.latest.Fills = slot.NewJournal[Fill](layout, b, shared || grouped)
		b.latest.Summaries = slot.NewJournal[*Summary](layout, summarySink{b}, shared || grouped)
	}
	b.components++
	return b.latest
}

// Batch implements slot.Sink.
func (b *Book) Batch() int { return min(max(slotFills/b.journals, 1), batchFills) }

// Take implements slot.Sink.
func (b *Book) Take(fills []Fill) {
	t := b.lockTally()
	defer b.unlockTally(t)
	for len(fills) > 0 {
		fills = fills[t.fill(fills):]
	}
	t.emptyIfStale()
}

func (t *tally) emptyIfStale() {
	if t.misses >= staleMisses {
		for _, p := range t.parts {
			t.collect(p)
		}
		t.misses = 0
	}
}

// fill adds one or more of the first fills, and returns how many.
func (t *tally) fill(fills []Fill) int {
	f := &fills[0]
	total := f.To
	p := t.partOf(total)
	if p == nil {
		total.fill(f)
		return 1
	}
	if total.plain.bins > 0 {
		return t.fillPlain(p, fills)
	}
	cell := total.locate(f, &p.statistics)
	t.fillCell(p, uint(cell), f.Weight)
	if total.profile {
		total.fillValue(cell, f, func(cell int, term float64) { t.fillCell(p, uint(cell), term) })
	}
	return 1
}

func (t *tally) fillCell(p *part, cell uint, weight float64) {
	number := int(cell / pageCells)
	if number < len(p.pages) && (p.pages[number] != nil || t.newPage(p, number)) {
		p.pages[number].fill(int(cell%pageCells), weight)
		return
	}
	p.of.fillCell(int(cell), weight)
}

// reserve takes room in the tally, if there is that much.
func (t *tally) reserve(bytes, limit int) bool {
	if t.bytes+bytes > limit {
		t.misses++
		return false
	}
	t.bytes += bytes
	return true
}

// size is what the part is charged without its pages.
func (p *part) size() int { return partBytes*len(p.of.axes) + 8*len(p.pages) }

func (t *tally) newPart(total *Total) *part {
	limit, pages := total.book.tallyBytes, len(total.pages)
	if 8*pages > limit/16 {
		pages = 0
	}
	if !t.reserve(partBytes*len(total.axes)+8*pages, limit) {
		return nil
	}
	if missing := total.index + 1 - len(t.parts); missing > 0 {
		t.parts = append(t.parts, make([]*part, missing)...)
	}
	p := &part{of: total, statistics: total.newStatistics(), pages: make([]*page, pages)}
	t.parts[total.index] = p
	return p
}

// newPage leaves an eighth of the tally to parts, so that a large histogram cannot keep the others out.
func (t *tally) newPage(p *part, number int) bool {
	size := p.of.pages[number].size
	if !t.reserve(pageBytes+cellBytes*size, p.of.book.tallyBytes/8*7) {
		return false
	}
	p.pages[number] = &page{size: size}
	return true
}

// collect moves a part, if it is not nil, into its total.
func (t *tally) collect(p *part) {
	if p == nil {
		return
	}
	for i, h := range p.heads {
		p.moments[i].Add(h.high)
		p.moments[i].Add(h.low)
	}
	p.of.AddStatistics(p.entries, p.moments)
	for number, own := range p.pages {
		if own != nil {
			shared := &p.of.pages[number]
			shared.mu.Lock()
			shared.merge(own)
			shared.mu.Unlock()
			t.bytes -= pageBytes + cellBytes*own.size
		}
	}
	t.bytes -= p.size()
	t.parts[p.of.index] = nil
}

// collect moves what the tallies have for a total into it.
func (b *Book) collect(total *Total) {
	for _, t := range b.tallies {
		t.mu.Lock()
		if total.index < len(t.parts) {
			t.collect(t.parts[total.index])
		}
		t.mu.Unlock()
	}
}
