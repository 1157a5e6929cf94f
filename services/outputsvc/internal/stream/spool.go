package stream

import (
	"cmp"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/data/records"
)

// spool holds a stream's rows on disk until its file is made. It belongs to whoever retires events
// or, with none in flight, takes a checkpoint or ends the job.
type spool struct {
	// keeper places the segments. If it is nil there are no checkpoints, and the one segment is a
	// file with no name in folder.
	keeper interfaces.IStreamCheckpointer
	folder string

	open   *records.Writer // nil until there is a row for it
	closed []records.Segment
	err    error // the first in closing a segment, after which rows are missing
}

func (p *spool) append(data []byte, rows int) error {
	if p.open == nil {
		segment, err := p.create()
		if err != nil {
			return err
		}
		p.open = segment
	}
	return p.open.AppendRows(data, rows)
}

func (p *spool) create() (*records.Writer, error) {
	if p.keeper == nil {
		return records.CreateUnnamed(p.folder)
	}
	return records.Create(p.keeper.NewSegmentPath())
}

func (p *spool) closeSegment() {
	if p.open == nil {
		return
	}
	segment, err := p.open.Close()
	p.open = nil
	p.closed = append(p.closed, segment)
	p.err = cmp.Or(p.err, err)
}

// release closes every file that the spool has open.
func (p *spool) release() {
	if p.open != nil {
		p.open.Abandon()
		p.open = nil
	}
	for _, segment := range p.closed {
		segment.Release()
	}
}
