package records

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"slices"

	"github.com/klauspost/compress/s2"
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

// Writer writes one segment.
type Writer struct {
	file        *os.File
	segment     Segment
	rows, frame []byte
}

// Create starts a segment.
func Create(path string) (*Writer, error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	return start(file, Segment{Path: path})
}

// CreateUnnamed starts a segment that takes its room from a folder but has no name there, so that
// nothing is left however the process ends. It lasts until Release.
func CreateUnnamed(folder string) (*Writer, error) {
	folder = cmp.Or(folder, ".")
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(folder, ".athrun-*.segment")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return start(file, Segment{Path: file.Name(), unnamed: file})
}

func start(file *os.File, segment Segment) (*Writer, error) {
	if _, err := file.WriteString(header); err != nil {
		file.Close()
		return nil, err
	}
	segment.Bytes = int64(len(header))
	return &Writer{file: file, segment: segment}, nil
}

// Append adds one row.
func (w *Writer) Append(row []byte) error {
	w.rows = append(w.rows, row...)
	w.segment.Rows++
	if len(w.rows) < frameBytes {
		return nil
	}
	return w.flush()
}

func (w *Writer) flush() error {
	if len(w.rows) == 0 {
		return nil
	}
	size := 8 + s2.MaxEncodedLen(len(w.rows))
	w.frame = slices.Grow(w.frame[:0], size)[:size]
	block := s2.Encode(w.frame[8:], w.rows)
	binary.BigEndian.PutUint32(w.frame, uint32(len(block)))
	binary.BigEndian.PutUint32(w.frame[4:], checksum(block))
	w.segment.addFrame(w.frame[:8], len(block))
	w.rows = w.rows[:0]
	_, err := w.file.Write(w.frame[:8+len(block)])
	return err
}

// Close ends the segment and, if it has a name, waits until it is on the disk.
func (w *Writer) Close() (Segment, error) {
	err := w.flush()
	if w.segment.unnamed != nil {
		return w.segment, err
	}
	if err == nil {
		err = w.file.Sync()
	}
	return w.segment, errors.Join(err, w.file.Close())
}

// Abandon closes the file without completing it.
func (w *Writer) Abandon() { w.file.Close() }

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
		if err := each(buffer, hasNulls); err != nil {
			return err
		}
	}
	if seen.Checksum != s.Checksum {
		return s.damaged("it is not the one that the checkpoint names")
	}
	return nil
}

func (s Segment) damaged(why string) error { return fmt.Errorf("%s: %w: %s", s.Path, errDamaged, why) }
