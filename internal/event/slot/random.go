package slot

import (
	"math/rand/v2"

	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/philox"
)

// generator walks the Philox counter (block, lumi, event) under a key derived from the seed, the
// run, the instance name, the sample's and a view's position. Results depend on this layout for good; testdata pins it.
type generator struct {
	rand    *rand.Rand
	key     [2]uint32
	counter [4]uint32
	spare   uint64
	odd     bool // spare has not been returned yet
}

func (g *generator) Uint64() uint64 {
	if g.odd {
		g.odd = false
		return g.spare
	}
	g.odd = true
	bits := philox.Block(g.counter, g.key)
	g.counter[0]++
	g.spare = uint64(bits[2])<<32 | uint64(bits[3])
	return uint64(bits[0])<<32 | uint64(bits[1])
}

const emptyHash = 14695981039346656037

// extendHash is FNV-1a.
func extendHash(hash uint64, text string) uint64 {
	for _, b := range []byte(text) {
		hash = (hash ^ uint64(b)) * 1099511628211
	}
	return hash
}

// Random returns the generator of the running algorithm and the current event.
func (c *Cursor) Random() *rand.Rand {
	if c.algorithm == nil {
		guard.Fail("random numbers belong to an algorithm or input source, and none is running")
	}
	if c.random == nil {
		c.random = new(generator)
		c.random.rand = rand.New(c.random)
	}
	g := c.random
	if !c.keyed {
		c.keyed = true
		name, entry := extendHash(emptyHash, *c.algorithm), c.slot.Entry
		if sample := c.slot.Sample; sample != nil {
			// No algorithm's name has a slash.
			name, entry = extendHash(extendHash(name, "/"), sample.Name), entry-sample.Origin
		}
		name = c.slot.hashPositions(name)
		id, byEntry, seed := ID{Event: uint64(entry)}, uint32(1), c.slot.layout.Seed
		if !c.slot.layout.ByEntry {
			if own, numbered := c.slot.ID(); numbered {
				id, byEntry = own, 0
			}
		}
		key := philox.Block([4]uint32{id.Run, byEntry, uint32(name), uint32(name >> 32)}, [2]uint32{uint32(seed), uint32(seed >> 32)})
		g.key, g.odd = [2]uint32{key[0], key[1]}, false
		g.counter = [4]uint32{0, id.Lumi, uint32(id.Event), uint32(id.Event >> 32)}
	}
	return g.rand
}
