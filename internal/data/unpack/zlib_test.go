package unpack

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	stdadler "hash/adler32"
	"io"
	"math"
	"math/rand/v2"
	"testing"

	fastzlib "github.com/klauspost/compress/zlib"

	"github.com/athrun/athrun/internal/testenv"
)

func compress(t testing.TB, data []byte, level int) []byte {
	t.Helper()
	var packed bytes.Buffer
	w, err := zlib.NewWriterLevel(&packed, level)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := w.Write(data); err != nil {
		t.Fatal(err)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

// sample mixes noise, skewed bytes that get long codes, and repeats at near
// and far distances.
func sample(rng *rand.Rand, size int) []byte {
	data := make([]byte, 0, size)
	for len(data) < size {
		n := 1 + rng.IntN(600)
		style, distance := rng.IntN(4), 1+rng.IntN(1<<rng.IntN(16))
		for range n {
			switch {
			case style == 0 && size%2 == 0:
				data = append(data, byte(rng.Uint32()))
			case style <= 1 || distance > len(data):
				data = append(data, byte(rng.ExpFloat64()*6))
			default:
				data = append(data, data[len(data)-distance])
			}
		}
	}
	return data[:size]
}

// basket imitates a jagged branch: floats, then a table of offsets.
func basket(entries int) []byte {
	rng := rand.New(rand.NewPCG(1, 2))
	var data, offsets []byte
	for range entries {
		offsets = binary.BigEndian.AppendUint32(offsets, uint32(len(data)))
		for range rng.IntN(4) {
			data = binary.BigEndian.AppendUint32(data, math.Float32bits(float32(30*rng.ExpFloat64())))
		}
	}
	return append(data, offsets...)
}

// withEachLoop runs a test with the fast loop in Go, and with that in assembly if there is one.
func withEachLoop(t *testing.T, test func(*testing.T)) {
	if hasAssembly {
		t.Run("assembly", test)
		hasAssembly = false
		defer func() { hasAssembly = true }()
	}
	t.Run("Go", test)
}

func TestRoundTrip(t *testing.T)       { withEachLoop(t, roundTrip) }
func TestDamageIsNoticed(t *testing.T) { withEachLoop(t, damageIsNoticed) }

func roundTrip(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	samples := 150
	if testing.Short() {
		samples = 25
	}
	for i := range samples {
		data := sample(rng, rng.IntN(1<<rng.IntN(19)))
		level := []int{zlib.HuffmanOnly, zlib.NoCompression, 1, 6, 9}[i%5]
		packed := compress(t, data, level)
		got := make([]byte, len(data)+1)
		if err := Zlib(got[:len(data)], packed); err != nil || !bytes.Equal(got[:len(data)], data) {
			t.Fatalf("%d bytes at level %d do not come back: %v", len(data), level, err)
		}
		if Zlib(got, packed) == nil || (len(data) > 0 && Zlib(got[:len(data)-1], packed) == nil) {
			t.Fatalf("%d bytes at level %d: a wrong size is accepted", len(data), level)
		}
	}
}

// Assembly has no bounds checks, so this looks at the bytes around the output.
func TestNothingIsWrittenOutsideTheOutput(t *testing.T) {
	const guard = 400
	rng := rand.New(rand.NewPCG(5, 6))
	for range 300 {
		packed := compress(t, append(sample(rng, rng.IntN(2000)), make([]byte, rng.IntN(2000))...), 2)
		packed[2+rng.IntN(len(packed)-2)] ^= byte(rng.IntN(2) << rng.IntN(8))
		size := rng.IntN(3000)
		all := bytes.Repeat([]byte{0xa5}, guard+size+guard)
		_ = Zlib(all[guard:guard+size], packed)
		if !bytes.Equal(all[:guard], all[guard+size:]) || bytes.Count(all[:guard], []byte{0xa5}) != guard {
			t.Fatalf("inflating %x into %d bytes has changed others", packed, size)
		}
	}
}

func damageIsNoticed(t *testing.T) {
	data := basket(300)
	packed := compress(t, data, 6)
	got := make([]byte, len(data))
	for i := range packed {
		if Zlib(got, packed[:i]) == nil {
			t.Fatalf("the first %d of %d bytes are accepted", i, len(packed))
		}
		packed[i] ^= 1 << (i % 8)
		if Zlib(got, packed) == nil && !bytes.Equal(got, data) {
			t.Fatalf("a flipped bit in byte %d gives wrong data and no error", i)
		}
		packed[i] ^= 1 << (i % 8)
	}
}

func TestAdler32(t *testing.T) {
	for _, data := range [][]byte{nil, basket(7), basket(5000), bytes.Repeat([]byte{255}, 3<<20+77)} {
		if got, want := adler32(data), stdadler.Checksum(data); got != want {
			t.Errorf("%d bytes: got %#x, want %#x", len(data), got, want)
		}
	}
}

// FuzzZlib checks that exactly the streams that compress/zlib accepts are
// accepted, with the same result.
func FuzzZlib(f *testing.F) {
	f.Add(compress(f, basket(200), 6))
	f.Add(compress(f, []byte("abcabcabcabc"), 9))
	f.Add(compress(f, []byte("stored"), 0))
	f.Fuzz(func(t *testing.T, packed []byte) {
		r, err := zlib.NewReader(bytes.NewReader(packed))
		if err != nil || packed[1]&0x20 != 0 {
			_ = Zlib(make([]byte, 1000), packed)
			return
		}
		want, wantErr := io.ReadAll(r)
		got := make([]byte, len(want))
		if err := Zlib(got, packed); (err == nil) != (wantErr == nil) || (err == nil && !bytes.Equal(got, want)) {
			t.Fatalf("got error %v, compress/zlib %v", err, wantErr)
		}
		_ = Zlib(make([]byte, len(want)+1000), packed)
	})
}

// BenchmarkZlib inflates one basket with each reader, which is reused as a decoder of baskets would.
func BenchmarkZlib(b *testing.B) {
	data := basket(10000)
	packed := compress(b, data, 2)
	run := func(name string, inflate func() error) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			start := testenv.CPUTime(b)
			for b.Loop() {
				if err := inflate(); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.N*len(data))/1e6/(testenv.CPUTime(b)-start).Seconds(), "MB/cpu-s")
		})
	}
	run("unpack", func() error { return Zlib(data, packed) })
	if hasAssembly {
		hasAssembly = false
		run("unpack in Go", func() error { return Zlib(data, packed) })
		hasAssembly = true
	}
	library := func(name string, open func(io.Reader) (io.ReadCloser, error)) {
		r, err := open(bytes.NewReader(packed))
		if err != nil {
			b.Fatal(err)
		}
		run(name, func() error {
			if err := r.(zlib.Resetter).Reset(bytes.NewReader(packed), nil); err != nil {
				return err
			}
			_, err := io.ReadFull(r, data)
			return err
		})
	}
	library("klauspost", fastzlib.NewReader)
	library("standard", zlib.NewReader)
}
