package records

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"slices"

	"github.com/klauspost/compress/s2"

	"github.com/athrun/athrun/internal/data/columnar"
)

const (
	header        = "athrun segment 2\n"
	firstHeader   = "athrun segment 1\n"
	frameBytes    = 256 << 10 // of rows, before a frame is closed
	maxFrameBytes = frameBytes + MaxRowBytes
)

func checksum(b []byte) uint32 { return crc32.Checksum(b, crc32.MakeTable(crc32.Castagnoli)) }

// Segment is a closed file of rows.
type Segment struct {
	Path string
	Rows int64
	// Bytes and Checksum, which covers the frames' own checksums, tie the file to this record.
	Bytes    int64
	Checksum uint32

	unnamed *os.File // holds the rows if the segment is from CreateUnnamed
}

func (s *Segment) addFrame(head []byte, blockBytes int) {
	s.Bytes += int64(len(head) + blockBytes)
	s.Checksum = crc32.Update(s.Checksum, crc32.IEEETable, head)
}

// Release frees an unnamed segment, and leaves any other alone.
func (s Segment) Release() {
	if s.unnamed != nil {
		s.unnamed.Close()
	}
}

func (s Segment) open() (io.ReadCloser, error) {
	if s.unnamed != nil {
		return io.NopCloser(io.NewSectionReader(s.unnamed, 0, s.Bytes)), nil
	}
	return os.Open(s.Path)
}

var errDamaged = errors.New("the segment is damaged")

// Verify reads the segment through, and reports whether it is what was written.
func (s Segment) Verify() error { return s.frames(func([]byte, bool) error { return nil }) }

// frames calls each with every frame's compressed block, which is valid during the call.
// hasNulls is false in a segment of version 1.
func (s Segment) frames(each func(block []byte, hasNulls bool) error) error {
	file, err := s.open()
	if err != nil {
		return err
	}
	defer file.Close()
	var buffer []byte
	read := func(n int) error {
		buffer = slices.Grow(buffer[:0], n)[:n]
		_, err := io.ReadFull(file, buffer)
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return s.damaged("it is cut short")
		}
		return err
	}
	if err := read(len(header)); err != nil {
		return err
	}
	hasNulls := string(buffer) == header
	if !hasNulls && string(buffer) != firstHeader {
		return s.damaged("it is not a segment of this version")
	}
	seen := Segment{Bytes: int64(len(header))}
	for seen.Bytes < s.Bytes {
		if err := read(8); err != nil {
			return err
		}
		size, sum := int(binary.BigEndian.Uint32(buffer)), binary.BigEndian.Uint32(buffer[4:])
		seen.addFrame(buffer, size)
		if seen.Bytes > s.Bytes || size > s2.MaxEncodedLen(maxFrameBytes) {
			return s.damaged("a frame is too long")
		}
		if err := read(size); err != nil {
			return err
		}
		if checksum(buffer) != sum {
			return s.damaged("a checksum is wrong")
		}
		block := buffer
		columnar.DropIfLarge(&buffer, 1) // so that it lasts only as long as each needs it
		if err := each(block, hasNulls); err != nil {
			return err
		}
	}
	if seen.Checksum != s.Checksum {
		return s.damaged("it is not the one that the checkpoint names")
	}
	return nil
}

func (s Segment) damaged(why string) error { return fmt.Errorf("%s: %w: %s", s.Path, errDamaged, why) }
