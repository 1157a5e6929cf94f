package rootwriter

import (
	"bytes"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/athrun/athrun/internal/data/root/rootreader"
)

// An object is written a block at a time, and must be stored as if it had been compressed whole.
func TestObjectsOfSeveralBlocks(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, value := range map[string]func(i int) float64{
		"regular": func(i int) float64 { return float64(i % 7) },
		"noise":   func(int) float64 { return math.Float64frombits(random.Uint64()) },
	} {
		values := make([]float64, maxBlock/8+100)
		want := be.AppendUint32(be.AppendUint32(nil, 0x40000000|uint32(4+8*len(values)+1)), uint32(len(values)))
		for i := range values {
			values[i] = value(i)
			want = be.AppendUint64(want, math.Float64bits(values[i]))
		}
		want = append(want, 9)

		file, err := os.Create(filepath.Join(t.TempDir(), "file.root"))
		check(t, err)
		defer file.Close()
		f := Create(file, Zstd)
		f.put(name, "TObjString", "", func(w *buffer) {
			w.counted(func() {
				w.arrayD(values)
				w.WriteU8(9)
			})
		})
		if stored, whole := f.directories[0].keys[0].stored, len(f.Compress(want)); stored != whole {
			t.Errorf("%s takes %d bytes, and %d if compressed whole", name, stored, whole)
		}
		check(t, f.Close())

		size, err := file.Seek(0, io.SeekEnd)
		check(t, err)
		read, err := rootreader.Open(file, size)
		check(t, err)
		got, err := read.Payload(read.Objects()[0])
		if err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s is read back otherwise: %v", name, err)
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
