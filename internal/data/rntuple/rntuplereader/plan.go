package rntuplereader

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/athrun/athrun/internal/data/rntuple/descriptor"
)

const (
	// maxGap is the most that is read in vain between two pages, to save a request.
	maxGap = 64 << 10
	// maxSpan bounds a read of several pages. A column that is being decoded holds one or two.
	maxSpan = 2 << 20
)

// A plan has the pages that some decoders need of one cluster, or of a few small ones. The first decoder
// to reach it makes it. Plans lead only forwards, so one is garbage once every decoder has left it.
type plan struct {
	table *Table
	// cursors counts those that read each column, by its ID.
	cursors map[int]int
	first   int64 // an entry of its first cluster

	once     sync.Once // guards the rest
	clusters []plannedCluster
	next     *plan
	err      error
}

type plannedCluster struct {
	firstEntry, entries int64
	pages               map[int][]*page // by the column's ID
}

func (p *plan) prepare() error {
	p.once.Do(func() {
		var clusters []descriptor.Cluster
		clusters, p.err = p.table.clustersFrom(p.first)
		if p.err == nil {
			p.joinSpans(p.choosePages(clusters))
			p.next = &plan{table: p.table, cursors: p.cursors, first: endOf(clusters)}
		}
	})
	return p.err
}

// choosePages fills in the clusters, and returns their distinct pages. Writers store equal pages once.
func (p *plan) choosePages(clusters []descriptor.Cluster) (distinct []*page) {
	known := map[pageKey]*page{}
	for _, cluster := range clusters {
		planned := plannedCluster{cluster.FirstEntry, cluster.Entries, map[int][]*page{}}
		for id, r := range cluster.Columns {
			if p.cursors[id] == 0 {
				continue
			}
			column := p.table.schema.Columns[id]
			for _, stored := range r.Pages {
				if stored.Elements == 0 {
					continue
				}
				key := pageKey{stored, column.Encoding, column.Bits}
				if known[key] == nil {
					known[key] = &page{pageKey: key}
					distinct = append(distinct, known[key])
				}
				known[key].visits.Add(int64(p.cursors[id]))
				planned.pages[id] = append(planned.pages[id], known[key])
			}
		}
		p.clusters = append(p.clusters, planned)
	}
	return distinct
}

// joinSpans gives each page its span. A page that lies outside the file is alone in its own, so that it
// fails no other.
func (p *plan) joinSpans(pages []*page) {
	slices.SortFunc(pages, func(a, b *page) int { return cmp.Compare(a.Offset, b.Offset) })
	var last *span // to which more may be added
	for _, page := range pages {
		size := page.storedBytes()
		inFile := page.Offset <= p.table.fileSize-size
		if last != nil && inFile && page.Offset-(last.Offset+last.Size) <= maxGap {
			if joined := max(last.Size, page.Offset+size-last.Offset); joined <= maxSpan && !p.table.inPieces(joined) {
				last.Size, page.span = joined, last
			}
		}
		if page.span == nil {
			page.span = &span{table: p.table, Locator: descriptor.Locator{Offset: page.Offset, Size: size}}
		}
		page.span.pages.Add(1)
		last = nil
		if inFile {
			last = page.span
		}
	}
}

// A span is neighbouring pages that are read together, when the first of them is needed.
type span struct {
	table *Table
	descriptor.Locator
	pages atomic.Int64 // that may still need it

	once sync.Once // guards the rest, until no page needs it
	data *[]byte
	err  error
}

var spanBuffers = sync.Pool{New: func() any { return new([]byte) }}

// bytes gives a part of the span, which is valid until its page calls release.
func (s *span) bytes(offset, size int64) ([]byte, error) {
	s.once.Do(func() {
		s.data = spanBuffers.Get().(*[]byte)
		*s.data, s.err = s.table.read(*s.data, s.Locator)
	})
	if s.err != nil {
		return nil, s.err
	}
	return (*s.data)[offset-s.Offset:][:size], nil
}

func (s *span) release() {
	if s.pages.Add(-1) == 0 && s.data != nil {
		spanBuffers.Put(s.data)
		s.data = nil
	}
}
