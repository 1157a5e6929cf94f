package rntuplereader

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/athrun/athrun/internal/data/rntuple/descriptor"
	"github.com/athrun/athrun/internal/data/root/rootreader"
)

// A pageKey is all that a page's decompressed contents depend on.
type pageKey struct {
	descriptor.Page
	encoding descriptor.Encoding
	bits     int
}

// A page is decompressed by the first cursor that needs it, and recycled by the last that leaves it.
type page struct {
	pageKey
	span   *span
	visits atomic.Int64 // that cursors have still to end

	once sync.Once // guards the rest, until the last visit ends
	*contents
	err error
}

type contents struct {
	data []byte
	// ends has the elements of a column of offsets. They do not decrease, and none is negative.
	ends []int
}

var (
	pageBuffers = sync.Pool{New: func() any { return new(contents) }}

	errOffsets = errors.New("its offsets are out of order")
)

// storedBytes includes the checksum. For a page over the limit it is only known to be over that.
func (k pageKey) storedBytes() int64 {
	size := min(k.Size, maxPageBytes+1)
	if k.HasChecksum {
		size += descriptor.ChecksumBytes
	}
	return size
}

func (p *page) load() error {
	p.once.Do(func() {
		p.contents = pageBuffers.Get().(*contents)
		if err := p.unpack(); err != nil {
			p.err = fmt.Errorf("the page at byte %d: %w", p.Offset, err)
		}
		p.span.release()
	})
	return p.err
}

func (p *page) unpack() error {
	length := (int64(p.Elements)*int64(p.bits) + 7) / 8
	if size := max(length, p.Size); size > maxPageBytes {
		return fmt.Errorf("its %d bytes are over the limit of %d GiB", size, maxPageBytes>>30)
	}
	stored, err := p.span.bytes(p.Offset, p.storedBytes())
	if err == nil && p.HasChecksum {
		stored, err = descriptor.Unseal(stored)
	}
	if err != nil {
		return err
	}
	if int64(len(stored)) == length {
		p.data = append(p.data[:0], stored...)
	} else {
		p.data, err = rootreader.Decompress(&p.data, stored, int(length))
	}
	if err != nil || !p.encoding.IsIndex() {
		return err
	}
	p.ends, err = decodeEnds(p.ends, p.data, p.encoding)
	return err
}

// leave ends a cursor's visit, whether or not that loaded the page.
func (p *page) leave() {
	switch {
	case p.visits.Add(-1) > 0:
	case p.contents == nil:
		p.span.release()
	default:
		pageBuffers.Put(p.contents)
		p.contents = nil
	}
}
