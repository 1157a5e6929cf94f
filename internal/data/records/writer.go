package records

import (
	"cmp"
	"encoding/binary"
	"errors"
	"os"
	"runtime"
	"slices"

	"github.com/klauspost/compress/s2"

	"github.com/athrun/athrun/internal/data/columnar"
)

// mostFrames bounds the frames that a writer has under way, of which it allows four for each processor.
const mostFrames = 256

// Writer writes one segment. One goroutine at a time uses it, and others compress and write its frames.
type Writer struct {
	file *os.File
	rows int64
	// filling is the frame that takes the next rows, and sent has those under way, oldest first.
	filling *frame
	sent    []*frame

	// These belong to the oldest frame that is not yet written.
	segment Segment
	err     error
}

type frame struct {
	rows, packed []byte
	// written is closed once it is, and err is then the writer's.
	written chan struct{}
	err     error
}

func (f *frame) isWritten() bool {
	select {
	case <-f.written:
		return true
	default:
		return false
	}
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
	return &Writer{file: file, segment: segment, filling: new(frame)}, nil
}

// Append adds one row.
func (w *Writer) Append(row []byte) error { return w.AppendRows(row, 1) }

// AppendRows adds n rows, which take at most MaxRowBytes together. Its error may be that of earlier ones.
func (w *Writer) AppendRows(rows []byte, n int) error {
	w.rows += int64(n)
	if len(rows) >= frameBytes {
		// These are not copied, so they must be written before the caller has them back.
		err := w.flush()
		large := &frame{rows: rows}
		w.send(large)
		err = cmp.Or(err, w.wait())
		columnar.DropIfLarge(&large.packed, 1)
		return err
	}
	w.filling.rows = append(w.filling.rows, rows...)
	if len(w.filling.rows) < frameBytes {
		return nil
	}
	return w.flush()
}

// flush sends the frame that is being filled, and finds another to fill.
func (w *Writer) flush() error {
	if len(w.filling.rows) == 0 {
		return nil
	}
	w.send(w.filling)
	oldest := w.sent[0]
	if !oldest.isWritten() && len(w.sent) < min(4*runtime.GOMAXPROCS(0), mostFrames) {
		w.filling = &frame{rows: make([]byte, 0, frameBytes+frameBytes/4)}
		return nil
	}
	<-oldest.written
	w.sent = slices.Delete(w.sent, 0, 1)
	w.filling = &frame{rows: oldest.rows[:0], packed: oldest.packed}
	return oldest.err
}

func (w *Writer) send(f *frame) {
	var previous chan struct{}
	if len(w.sent) > 0 {
		previous = w.sent[len(w.sent)-1].written
	}
	f.written = make(chan struct{})
	w.sent = append(w.sent, f)
	go func() {
		defer close(f.written)
		f.pack()
		if previous != nil {
			<-previous
		}
		if w.err == nil {
			w.segment.addFrame(f.packed[:8], len(f.packed)-8)
			_, w.err = w.file.Write(f.packed)
		}
		f.err = w.err
	}()
}

func (f *frame) pack() {
	size := 8 + s2.MaxEncodedLen(len(f.rows))
	f.packed = slices.Grow(f.packed[:0], size)[:size]
	block := s2.Encode(f.packed[8:], f.rows)
	binary.BigEndian.PutUint32(f.packed, uint32(len(block)))
	binary.BigEndian.PutUint32(f.packed[4:], checksum(block))
	f.packed = f.packed[:8+len(block)]
}

// wait returns once the frames that have been sent are written, and lets go of them.
func (w *Writer) wait() error {
	if len(w.sent) > 0 {
		<-w.sent[len(w.sent)-1].written
	}
	w.sent = nil
	return w.err
}

// Close ends the segment and, if it has a name, waits until it is on the disk.
func (w *Writer) Close() (Segment, error) {
	err := cmp.Or(w.flush(), w.wait())
	w.segment.Rows = w.rows
	if w.segment.unnamed != nil {
		return w.segment, err
	}
	if err == nil {
		err = w.file.Sync()
	}
	return w.segment, errors.Join(err, w.file.Close())
}

// Abandon closes the file without completing it.
func (w *Writer) Abandon() {
	_ = w.wait() // the rows are not wanted
	w.file.Close()
}
