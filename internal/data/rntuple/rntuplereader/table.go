package rntuplereader

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/rntuple/descriptor"
	"github.com/athrun/athrun/internal/data/root/rootreader"
)

// The limits, both before and after decompression.
const (
	maxEnvelopeBytes = 256 << 20
	maxPageBytes     = 1 << 30
)

var (
	_ columnar.Table  = (*Table)(nil)
	_ columnar.Cutter = (*Table)(nil)
)

// Table is an open RNTuple.
type Table struct {
	columnar.Index
	file       io.ReaderAt
	fileSize   int64
	maxKeySize int64

	schema         descriptor.Schema
	headerChecksum uint64
	groups         []descriptor.ClusterGroup
	fingerprint    uint64

	paths []path // by the table's columns
	// respelled finds a column by its name without regard to separators. It has -1 where that fits several.
	respelled map[string]int

	// mu guards the page list that was read last. Most RNTuples have only one. Nothing else changes once
	// the table is open.
	mu       sync.Mutex
	pageList pageList
}

// Open reads the description of an RNTuple, given the contents of its anchor's record.
func Open(file io.ReaderAt, size int64, anchorRecord []byte) (*Table, error) {
	anchor, err := descriptor.ParseAnchor(anchorRecord)
	if err != nil {
		return nil, fmt.Errorf("its anchor: %w", err)
	}
	t := &Table{file: file, fileSize: size, maxKeySize: anchor.MaxKeySize}
	if err := t.readHeader(anchor.Header); err != nil {
		return nil, fmt.Errorf("its header: %w", err)
	}
	if err := t.readFooter(anchor.Footer); err != nil {
		return nil, fmt.Errorf("its footer: %w", err)
	}
	if len(t.groups) > 0 {
		t.pageList, err = t.readPageList(0)
		if err != nil {
			return nil, err
		}
		t.fingerprint ^= t.pageList.checksum
	}
	if err := t.addColumns(); err != nil {
		return nil, err
	}
	t.respell()
	return t, nil
}

func (t *Table) readHeader(link descriptor.Link) error {
	envelope, err := t.envelope(link)
	if err != nil {
		return err
	}
	header, err := descriptor.ParseHeader(envelope)
	if err != nil {
		return err
	}
	t.schema, t.headerChecksum = header.Schema, descriptor.EnvelopeChecksum(envelope)
	return nil
}

func (t *Table) readFooter(link descriptor.Link) error {
	envelope, err := t.envelope(link)
	if err != nil {
		return err
	}
	footer, err := descriptor.ParseFooter(envelope, t.headerChecksum)
	if err != nil {
		return err
	}
	t.groups, t.fingerprint = footer.Groups, descriptor.EnvelopeChecksum(envelope)
	return t.schema.Extend(footer.Extension)
}

func (t *Table) envelope(link descriptor.Link) ([]byte, error) {
	if size := max(link.Size, link.Length); size > maxEnvelopeBytes {
		return nil, fmt.Errorf("its %d bytes are over the limit of %d MiB", size, maxEnvelopeBytes>>20)
	}
	stored, err := t.read(nil, link.Locator)
	if err != nil {
		return nil, err
	}
	return rootreader.Decompress(new([]byte), stored, int(link.Length))
}

// inPieces reports whether so many bytes were too many for one record of the ROOT file.
func (t *Table) inPieces(size int64) bool { return t.maxKeySize > 0 && size > t.maxKeySize }

// read gives the stored bytes of an envelope or of pages, in buf if they fit.
func (t *Table) read(buf []byte, at descriptor.Locator) ([]byte, error) {
	if !t.inPieces(at.Size) {
		return columnar.ReadAt(buf, t.file, t.fileSize, at.Offset, at.Size)
	}
	// The first piece ends with the offsets of the others.
	const offsetBytes = 8
	errPieces := errors.New("it cannot be put together from its pieces")
	if t.maxKeySize <= offsetBytes || at.Size > t.fileSize {
		return buf, errPieces
	}
	room := t.maxKeySize - offsetBytes
	others := (at.Size - t.maxKeySize + room - 1) / room
	if others > t.maxKeySize/offsetBytes {
		return buf, errPieces
	}
	first, err := columnar.ReadAt(nil, t.file, t.fileSize, at.Offset, t.maxKeySize)
	if err != nil {
		return buf, err
	}
	split := t.maxKeySize - others*offsetBytes
	buf = append(buf[:0], first[:split]...)
	var piece []byte
	for offsets := first[split:]; len(offsets) > 0; offsets = offsets[offsetBytes:] {
		size := min(t.maxKeySize, at.Size-int64(len(buf)))
		piece, err = columnar.ReadAt(piece, t.file, t.fileSize, int64(binary.LittleEndian.Uint64(offsets)), size)
		if err != nil {
			return buf, err
		}
		buf = append(buf, piece...)
	}
	return buf, nil
}

// Entries implements columnar.Table.
func (t *Table) Entries() int64 {
	if len(t.groups) == 0 {
		return 0
	}
	last := t.groups[len(t.groups)-1]
	return last.FirstEntry + last.Entries
}

// Fingerprint implements columnar.Table. It covers the header, the footer and the first page list.
func (t *Table) Fingerprint() uint64 { return t.fingerprint }
