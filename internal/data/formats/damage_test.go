package formats

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/athrun/athrun/internal/testenv"
)

func content(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// readAll gives the values and offsets of each column that can be read, and
// checks that the errors of the others name them.
func readAll(t *testing.T, data []byte) map[string][]float64 {
	table, err := openBytes(data)
	if err != nil || table.Entries() > 1<<20 {
		return nil
	}
	all := map[string][]float64{}
	for i, c := range table.Columns() {
		if c.Problem != "" {
			continue
		}
		v, err := read(table, i, 0, 1000)
		if err != nil {
			if branch, _, _ := strings.Cut(c.Name, "."); !strings.Contains(err.Error(), branch) {
				t.Errorf("the error for %s does not name it: %v", c.Name, err)
			}
			continue
		}
		if err := v.Check(int(table.Entries())); err != nil {
			t.Errorf("%s: %v", c.Name, err)
		}
		all[c.Name] = floats(v)
		for _, offset := range v.Required().Offsets {
			all[c.Name] = append(all[c.Name], float64(offset))
		}
	}
	return all
}

// damage zeroes, scrambles or flips a bit in a stretch of a copy.
func damage(rng *rand.Rand, data []byte) []byte {
	data = slices.Clone(data)
	stretch := data[rng.IntN(len(data)):]
	stretch = stretch[:min(len(stretch), 1<<rng.IntN(10))]
	switch rng.IntN(3) {
	case 0:
		clear(stretch)
	case 1:
		for i := range stretch {
			stretch[i] = byte(rng.Uint32())
		}
	default:
		stretch[0] ^= 1 << rng.IntN(8)
	}
	return data
}

// uncompressed has the branches of which ROOT left a basket as it was, with no checksum, because it
// did not shrink.
var uncompressed = map[string][]string{
	"lzma.root":           {"float32", "float32_list"},
	"uproot-HZZ-lz4.root": {"Muon_Px", "Muon_Py", "Muon_Pz", "Muon_E", "MET_px", "MET_py"},
}

func tryDamage(t *testing.T, path string, tries int, checksummed bool) {
	if testing.Short() {
		tries /= 5
	}
	data := content(t, path)
	sound := readAll(t, data)
	rng := rand.New(rand.NewPCG(5, 6))
	noticed := 0
	for try := range tries {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		got := readAll(t, damage(rng, data))
		if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 64<<20 {
			t.Errorf("try %d allocated %d MiB", try, (after.TotalAlloc-before.TotalAlloc)>>20)
		}
		if len(got) < len(sound) {
			noticed++
		}
		for name, values := range got {
			want, ok := sound[name]
			if ok && checksummed && !slices.Contains(uncompressed[filepath.Base(path)], name) && slices.Compare(values, want) != 0 {
				t.Errorf("try %d gives wrong values of %s and no error", try, name)
			}
		}
	}
	if noticed == 0 {
		t.Error("no damage was noticed")
	}
}

func TestDamage(t *testing.T) {
	// ROOT writes zstd with no checksum, and leaves baskets that lz4 cannot shrink as they are.
	for name, checksummed := range map[string]bool{
		"zlib.root": true, "no_offsets.root": true, "lzma.root": true, "lz4.root": false, "zstd.root": false, "plain.root": false, "objects.root": false,
		"zstd.parquet": true, "lz4.parquet": true, "types.parquet": false, "version2.parquet": false, "trees.parquet": false,
	} {
		t.Run(name, func(t *testing.T) { tryDamage(t, fixture(t, name), 60, checksummed) })
	}
}

func TestDamagedLZ4IsNoticed(t *testing.T) {
	data := content(t, testenv.Shared(t, "data", "uproot-HZZ-lz4.root"))
	sound := len(readAll(t, data))
	block := strings.Index(string(data), "L4\x01")
	data[block+100] ^= 1
	if got := len(readAll(t, data)); got != sound-1 {
		t.Errorf("%d of %d branches can be read, want all but one", got, sound)
	}
}

func TestTruncation(t *testing.T) {
	for _, name := range []string{"zlib.root", "zstd.parquet"} {
		data := content(t, fixture(t, name))
		for size := 8; size < len(data); size += 97 {
			if _, err := openBytes(data[:size]); err == nil || !strings.Contains(err.Error(), "truncated") {
				t.Fatalf("%d bytes of %s: got %v", size, name, err)
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, name := range []string{"plain.root", "no_offsets.root", "objects.root", "version2.parquet", "nulls.parquet", "trees.parquet"} {
		f.Add(content(f, fixture(f, name)))
	}
	f.Add([]byte("title\r\n\r\na;\"b\";c\r\n1,5;2;true\r\nmu;;\r\n"))
	f.Fuzz(func(t *testing.T, data []byte) { readAll(t, data) })
}

func TestDamagedPublicFiles(t *testing.T) {
	for _, name := range []string{"uproot-HZZ-zlib.root", "uproot-HZZ-lz4.root"} {
		t.Run(name, func(t *testing.T) { tryDamage(t, testenv.Shared(t, "data", name), 15, true) })
	}
}
