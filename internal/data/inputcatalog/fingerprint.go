package inputcatalog

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/sync/errgroup"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/storage"
)

// A fingerprint is the digest of a table's description, and then sampleMark and the digest of a sample
// of the file. Those of the first release end before the mark. They are stored, so a sample that is
// taken in another way needs a mark of its own.
const (
	sampleMark  = "+sample:"
	windows     = 16
	windowBytes = 4 << 10
)

// samples has buffers for all the windows of a file.
var samples = sync.Pool{New: func() any { return new([windows * windowBytes]byte) }}

// Fingerprint identifies a file by the digest that its table gives, and by evenly spaced windows of
// its bytes. A file that is no longer than the windows together is sampled whole. Those of a remote
// file are asked for several at once.
func Fingerprint(table uint64, file io.ReaderAt, size int64, remote bool) (string, error) {
	count, length := int64(windows), int64(windowBytes)
	if size <= count*length {
		count, length = 1, size
	}
	sample := samples.Get().(*[windows * windowBytes]byte)
	read := func(first, end int64) (err error) {
		stride := size / count
		for i := first; i < end && err == nil; i++ {
			_, err = columnar.ReadAt(sample[i*length:], file, size, i*stride+(stride-length)/2, length)
		}
		return err
	}
	own := count
	if remote {
		own = (count-1)/storage.RequestsAtOnce + 1
	}
	var others errgroup.Group
	for first := own; first < count; first += own {
		others.Go(func() error { return read(first, min(first+own, count)) })
	}
	if err := cmp.Or(read(0, own), others.Wait()); err != nil {
		return "", err
	}
	defer samples.Put(sample)
	return fmt.Sprintf("%016x%s%016x", table, sampleMark, xxhash.Sum64(sample[:count*length])), nil
}

// WithFriend adds to a fingerprint that of another file, in which the table has a friend tree.
func WithFriend(fingerprint string, file io.ReaderAt, size int64, remote bool) (string, error) {
	friend, err := Fingerprint(uint64(size), file, size, remote)
	return fingerprint + "+friend:" + friend, err
}

// WithoutSample gives a fingerprint as the first release took it.
func WithoutSample(fingerprint string) string {
	table, _, _ := strings.Cut(fingerprint, sampleMark)
	return table
}

// SameContents reports whether two fingerprints agree in all that both have.
func SameContents(a, b string) bool {
	return a == b || WithoutSample(a) == b || a == WithoutSample(b)
}
