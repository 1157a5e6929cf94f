package avalancheschedulersvc

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/athrun/athrun/internal/cacheline"
)

// ranking is the order in which an event's ready algorithms are taken. It never changes once made.
type ranking struct {
	place []int32 // by node
	node  []int32 // by place
	// first and firstCount are the ready set at the start of an event, and decided the sequences
	// that have decided by then.
	first      []uint64
	firstCount int
	decided    []int32
}

// rank installs the ranking of an optimizer. order lists producers before their consumers.
func (p *program) rank(optimizer string, order []int) {
	score := make([]float64, len(p.nodes))
	for _, i := range slices.Backward(order) {
		consumers := map[int]bool{}
		for _, key := range p.nodes[i].Outputs {
			for _, consumer := range p.graph.Keys[key].Consumers {
				if consumers[consumer] {
					continue
				}
				consumers[consumer] = true
				switch optimizer {
				case "PCE":
					score[i]++
				case "COD":
					score[i] += max(1, score[consumer])
				case "DRE":
					score[i] = max(score[i], 1+score[consumer])
				}
			}
		}
	}
	p.byTime = optimizer == "T"
	p.ranking.Store(p.rankBy(func(i int) float64 { return score[i] }))
}

// rankByTime is called after each event. It sorts anew whenever their number has doubled.
func (p *program) rankByTime() {
	ended := p.ended.Add(1)
	if bits.OnesCount64(ended) == 1 {
		p.ranking.Store(p.rankBy(func(i int) float64 { return float64(p.nodes[i].cost.Load()) }))
	}
}

// rankBy puts blocking algorithms first, as they take no worker from the others; then higher
// scores; then the order of the job file.
func (p *program) rankBy(scoreOf func(node int) float64) *ranking {
	r := &ranking{place: make([]int32, len(p.nodes)), node: make([]int32, len(p.nodes)), first: make([]uint64, (len(p.nodes)+63)/64)}
	score, blocks := make([]float64, len(p.nodes)), make([]int, len(p.nodes))
	for i := range p.nodes {
		r.node[i], score[i] = int32(i), scoreOf(i)
		if p.nodes[i].Blocking {
			blocks[i] = 1
		}
	}
	slices.SortStableFunc(r.node, func(a, b int32) int { return cmp.Or(blocks[b]-blocks[a], cmp.Compare(score[b], score[a])) })
	for place, i := range r.node {
		r.place[i] = int32(place)
		c := p.start.cells[i]
		switch {
		case c.status&decided != 0:
			r.decided = append(r.decided, i)
		case p.nodes[i].Sequence == nil && c.need == 0:
			r.first[place/64] |= 1 << (place % 64)
			r.firstCount++
		}
	}
	return r
}

// readySet holds the algorithms that can run, as a bit for each place in a ranking.
type readySet struct {
	ranking *ranking
	words   []uint64
	low     int // no word before it has a bit
	count   int
}

func (s *readySet) reset(r *ranking) {
	if s.words == nil {
		s.words = cacheline.Slice[uint64](len(r.first))
	}
	copy(s.words, r.first)
	s.ranking, s.low, s.count = r, 0, r.firstCount
}

func (s *readySet) assign(other *readySet) {
	s.words = append(s.words[:0], other.words...)
	s.ranking, s.low, s.count = other.ranking, other.low, other.count
}

func (s *readySet) add(node int32) {
	place := uint(s.ranking.place[node])
	s.words[place/64] |= 1 << (place % 64)
	s.low = min(s.low, int(place/64))
	s.count++
}

// best returns the first in rank of a set that is not empty.
func (s *readySet) best() int32 {
	for s.words[s.low] == 0 {
		s.low++
	}
	return s.ranking.node[s.low*64+bits.TrailingZeros64(s.words[s.low])]
}

// dropBest removes what best has just returned.
func (s *readySet) dropBest() {
	s.words[s.low] &= s.words[s.low] - 1
	s.count--
}
