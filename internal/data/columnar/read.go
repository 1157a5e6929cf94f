package columnar

import (
	"fmt"
	"io"
	"slices"
)

// ReadAt reads n bytes from a file of the given size, into buf if they fit. It
// allocates nothing for a range that lies outside the file.
func ReadAt(buf []byte, r io.ReaderAt, size, at, n int64) ([]byte, error) {
	if at < 0 || n < 0 || at > size-n {
		return buf, fmt.Errorf("%d bytes at %d lie outside the file of %d bytes", n, at, size)
	}
	buf = slices.Grow(buf[:0], int(n))[:n]
	if got, err := r.ReadAt(buf, at); got < len(buf) {
		return buf, fmt.Errorf("reading %d bytes at %d: %w", n, at, err)
	}
	return buf, nil
}
