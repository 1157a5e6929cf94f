package gpu

import (
	"errors"
	"testing"

	"pgregory.net/rapid"

	"github.com/athrun/athrun/internal/testenv"
)

func TestMain(m *testing.M) { testenv.RunSeeded(m) }

func TestClasses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		bytes := rapid.Int64Range(1, MaxBytes).Draw(t, "bytes")
		class, size := Class(bytes)
		same, _ := Class(size)
		next, _ := Class(size + 1)
		if size < bytes || size%256 != 0 || size > bytes+max(255, bytes/4) || class >= Classes || same != class || next != class+1 {
			t.Fatalf("%d bytes are in class %d of size %d", bytes, class, size)
		}
	})
}

// counter hands out addresses and nothing else.
type counter struct {
	Driver
	next Addr
	held map[Addr]int64
}

func (c *counter) Alloc(bytes int64, _ bool) (Addr, error) {
	addr := c.next
	c.next, c.held[addr] = addr+Addr(bytes), bytes
	return addr, nil
}

func (c *counter) Free(addr Addr, _ bool) error {
	if c.held[addr] == 0 {
		return errors.New("not allocated")
	}
	delete(c.held, addr)
	return nil
}

func TestPoolKeepsBlocksApartAndWithinBudget(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const budget = 1 << 18
		driver := &counter{next: 256, held: map[Addr]int64{}}
		pool := newPool(driver, false, budget)
		var lent []Block
		for _, bytes := range rapid.SliceOf(rapid.Int64Range(-budget/2, budget)).Draw(t, "requests") {
			if bytes < 0 && len(lent) > 0 {
				lent[0].Release()
				lent = lent[1:]
				continue
			}
			b, err := pool.Get(max(bytes, 1))
			if err != nil {
				if !errors.Is(err, ErrOutOfMemory) || len(lent) == 0 {
					t.Fatalf("%d bytes with %d blocks lent: %v", bytes, len(lent), err)
				}
				continue
			}
			for _, other := range lent {
				if b.Addr < other.Addr+Addr(other.Size()) && other.Addr < b.Addr+Addr(b.Size()) {
					t.Fatal("two blocks overlap")
				}
			}
			lent = append(lent, b)
			var held int64
			for _, size := range driver.held {
				held += size
			}
			if b.Size() < bytes || held > budget {
				t.Fatalf("a block of %d for %d bytes, with %d held", b.Size(), bytes, held)
			}
		}
		if err := pool.close(); err != nil || len(driver.held) > 0 {
			t.Fatalf("closing leaves %v: %v", driver.held, err)
		}
	})
}

func TestCachedBlocksCountAsFreeAndAreTakenBack(t *testing.T) {
	const size, budget = 1 << 10, 1 << 16
	pool := newPool(&counter{next: 256, held: map[Addr]int64{}}, false, budget)
	cache := pool.NewCache()
	block, err := pool.Get(size)
	if err != nil {
		t.Fatal(err)
	}
	cache.Release([]Block{block})
	if again, ok := cache.Take(size - 1); !ok || again != block {
		t.Fatalf("got %v after releasing %v", again, block)
	}
	cache.Release([]Block{block})
	if lent, _, _ := pool.Usage(); lent != 0 {
		t.Errorf("%d bytes are lent", lent)
	}
	if _, err := pool.Get(budget); err != nil {
		t.Error(err)
	}
	if _, ok := cache.Take(size); ok {
		t.Error("the cache has kept a block that the pool has freed")
	}
}
