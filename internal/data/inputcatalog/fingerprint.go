package inputcatalog

import (
	"fmt"
	"io"
	"strings"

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

// Fingerprint identifies a file by the digest that its table gives, and by evenly spaced windows of
// its bytes. A file that is no longer than the windows together is sampled whole.
func Fingerprint(table uint64, file io.ReaderAt, size int64) (string, error) {
	count, length := int64(windows), int64(windowBytes)
	if size <= count*length {
		count, length = 1, size
	}
	sample, stride := make([][]byte, count), size/count
	var reads errgroup.Group
	reads.SetLimit(storage.RequestsAtOnce)
	for i := range count {
		reads.Go(func() (err error) {
			sample[i], err = columnar.ReadAt(nil, file, size, i*stride+(stride-length)/2, length)
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return "", err
	}
	hash := xxhash.New()
	for _, window := range sample {
		_, _ = hash.Write(window) // a hash does not fail
	}
	return fmt.Sprintf("%016x%s%016x", table, sampleMark, hash.Sum64()), nil
}

// WithFriend adds to a fingerprint that of another file, in which the table has a friend tree.
func WithFriend(fingerprint string, file io.ReaderAt, size int64) (string, error) {
	friend, err := Fingerprint(uint64(size), file, size)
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
