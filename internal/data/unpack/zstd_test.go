package unpack

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"
)

func zstdFrame(t testing.TB, data []byte, level zstd.EncoderLevel, checksum bool) []byte {
	w, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(level), zstd.WithEncoderCRC(checksum), zstd.WithEncoderConcurrency(1),
		zstd.WithWindowSize(1<<18), zstd.WithZeroFrames(true))
	if err != nil {
		t.Fatal(err)
	}
	return w.EncodeAll(data, nil)
}

// periodic repeats a few bytes, with every short period and many lengths.
func periodic(rng *rand.Rand, size int) (data []byte) {
	for len(data) < size {
		pattern := make([]byte, 1+rng.IntN(20))
		for i := range pattern {
			pattern[i] = byte(rng.IntN(256))
		}
		data = append(data, bytes.Repeat(pattern, 300)[:rng.IntN(300)]...)
	}
	return data[:size]
}

// splitOffsets is a page of an RNTuple's offsets: a byte for each length, and then seven zeros for each.
func splitOffsets(entries int) []byte {
	rng, page := rand.New(rand.NewPCG(1, 1)), make([]byte, 8*entries)
	for i := range entries {
		page[i] = byte(rng.ExpFloat64() * 2)
	}
	return page
}

func TestZstdRoundTrip(t *testing.T)       { withEachLoop(t, zstdRoundTrip) }
func TestZstdDamageIsNoticed(t *testing.T) { withEachLoop(t, zstdDamageIsNoticed) }

func zstdRoundTrip(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for _, size := range []int{0, 1, 17, 300, 5000, 300_000} {
		for i, data := range [][]byte{sample(rng, size), periodic(rng, size), splitOffsets(size / 8), make([]byte, size)} {
			for level := zstd.SpeedFastest; level <= zstd.SpeedBetterCompression; level++ {
				frame, got := zstdFrame(t, data, level, i%2 == 0), make([]byte, 2*len(data)+1)
				const skippable = "\x50\x2a\x4d\x18\x01\x00\x00\x00?"
				err := Zstd(got[:2*len(data)], slices.Concat(frame, []byte(skippable), frame))
				if err != nil || !bytes.Equal(got, slices.Concat(data, data, []byte{0})) {
					t.Fatalf("%d bytes of sample %d at level %v: %v", size, i, level, err)
				}
				if !errors.Is(Zstd(got[:len(data)+1], frame), ErrSize) || len(data) > 0 && !errors.Is(Zstd(got[:len(data)-1], frame), ErrSize) {
					t.Fatalf("%d bytes of sample %d at level %v fit another size", size, i, level)
				}
			}
		}
	}
}

func zstdDamageIsNoticed(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	data := slices.Concat(sample(rng, 3000), periodic(rng, 3000), splitOffsets(1000))
	frame, got := zstdFrame(t, data, zstd.SpeedDefault, true), make([]byte, len(data))
	for at := range frame {
		damaged := slices.Clone(frame)
		damaged[at] ^= 1 << rng.IntN(8)
		if Zstd(got, damaged) == nil && !bytes.Equal(got, data) || Zstd(got, frame[:at]) == nil {
			t.Fatalf("damage at byte %d is not noticed", at)
		}
	}
}

func TestZstdLoopsAgreeOnDamage(t *testing.T) {
	if !hasAssembly {
		t.Skip("this processor runs only the loop in Go")
	}
	defer func() { hasAssembly = true }()
	const fence = 64
	rng := rand.New(rand.NewPCG(9, 10))
	data := slices.Concat(sample(rng, 2000), periodic(rng, 2000), splitOffsets(300))
	frame := zstdFrame(t, data, zstd.SpeedBetterCompression, false)
	for range 5000 {
		damaged, size := slices.Clone(frame), len(data)-rng.IntN(2)*rng.IntN(100)
		damaged[rng.IntN(len(frame))] ^= byte(rng.IntN(256))
		inGo, inAssembly := make([]byte, size+fence), make([]byte, size+fence)
		hasAssembly = false
		want := Zstd(inGo[:size], damaged)
		hasAssembly = true
		got := Zstd(inAssembly[:size], damaged)
		if fmt.Sprint(got) != fmt.Sprint(want) || got == nil && !bytes.Equal(inAssembly, inGo) || !bytes.Equal(inAssembly[size:], make([]byte, fence)) {
			t.Fatalf("the assembly gives %v and Go %v, or it writes other bytes", got, want)
		}
	}
}

func zstdLibrary(t testing.TB) *zstd.Decoder {
	library, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(library.Close)
	return library
}

func FuzzZstd(f *testing.F) {
	rng := rand.New(rand.NewPCG(7, 8))
	for _, data := range [][]byte{sample(rng, 2000), periodic(rng, 2000), splitOffsets(500)} {
		f.Add(zstdFrame(f, data, zstd.SpeedDefault, false))
	}
	library, buffer := zstdLibrary(f), make([]byte, 1<<16)
	f.Fuzz(func(t *testing.T, frame []byte) {
		want, err := library.DecodeAll(frame, buffer[:0])
		if err != nil {
			_ = Zstd(buffer, frame)
			return
		}
		// The library passes some frames that break the standard, so only other contents are a fault.
		if got := make([]byte, len(want)); Zstd(got, frame) == nil && !bytes.Equal(got, want) {
			t.Error("the contents differ")
		}
	})
}

func BenchmarkZstd(b *testing.B) {
	library, data := zstdLibrary(b), splitOffsets(10_000)
	frame, out := zstdFrame(b, data, zstd.SpeedDefault, false), make([]byte, len(data))
	for name, decode := range map[string]func() error{
		"unpack":    func() error { return Zstd(out, frame) },
		"klauspost": func() (err error) { _, err = library.DecodeAll(frame, out[:0]); return err },
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				if err := decode(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
