package inputcatalog

import (
	"bytes"
	"sync/atomic"
	"testing"
)

type countingReader struct {
	*bytes.Reader
	read atomic.Int64
}

func (r *countingReader) ReadAt(p []byte, offset int64) (int, error) {
	r.read.Add(int64(len(p)))
	return r.Reader.ReadAt(p, offset)
}

func fingerprintOf(t *testing.T, data []byte) string {
	t.Helper()
	file := &countingReader{Reader: bytes.NewReader(data)}
	fingerprint, err := Fingerprint(7, file, file.Size(), false)
	if err != nil || file.read.Load() > 64<<10 {
		t.Fatalf("read %d bytes: %v", file.read.Load(), err)
	}
	if remote, err := Fingerprint(7, file, file.Size(), true); remote != fingerprint {
		t.Fatalf("the fingerprint is %s, but from a server %s: %v", fingerprint, remote, err)
	}
	return fingerprint
}

func TestSampleSeesChangedData(t *testing.T) {
	for size, changed := range map[int]int{1: 1, 64 << 10: 1, 64<<10 + 1: 4 << 10, 1 << 20: 1 << 16} {
		before := fingerprintOf(t, make([]byte, size))
		for at := 0; at+changed <= size; at += size/7 + 1 {
			data := make([]byte, size)
			copy(data[at:], bytes.Repeat([]byte{1}, changed))
			if SameContents(before, fingerprintOf(t, data)) {
				t.Errorf("%d changed byte(s) at %d of %d went unseen", changed, at, size)
			}
		}
	}
}

func TestFingerprintsWithoutASampleAreComparedByTheRest(t *testing.T) {
	now := fingerprintOf(t, []byte("data"))
	for old, want := range map[string]bool{"0000000000000007": true, "0000000000000008": false, "": false} {
		if SameContents(now, old) != want || SameContents(old, now) != want {
			t.Errorf("%q against %q is not %v", now, old, want)
		}
	}
}

// Fingerprints are stored, so the same file must always have the same one.
func TestSampleIsFixed(t *testing.T) {
	data := make([]byte, 1_000_003)
	for i := range data {
		data[i] = byte(i % 251)
	}
	if got, want := fingerprintOf(t, data), "0000000000000007+sample:75eb14380c57ff07"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
