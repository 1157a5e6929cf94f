package eventloopmgr

import (
	"errors"
	"fmt"

	"github.com/athrun/athrun/interfaces"
)

// position is the loop's place in the input, and the file and run that listeners have been told of.
type position struct {
	block interfaces.IEventBlock // nil between blocks
	// The block's events from offset up to limit can be claimed; there a new run or file may begin.
	offset, limit, size int
	// boundary means that listeners must be called, with nothing in flight, before offset is claimed.
	boundary bool
	// crossedAt is the entry at which they last were.
	crossedAt int64

	file   string
	inRun  bool
	lastID interfaces.EventID // of the event before limit
}

// take claims n events, and reports whether they were the block's last.
func (p *position) take(n int) bool {
	p.offset += n
	if p.offset < p.size {
		return false
	}
	p.block = nil
	return true
}

// step does one thing towards having events of the block to claim, the first of which is entry.
func (p *position) step(f *feed, entry int64) error {
	runs := f.heard[interfaces.BeginRun] || f.heard[interfaces.EndRun]
	files := f.heard[interfaces.BeginFile] || f.heard[interfaces.EndFile]
	id, numbered := idOf(p.block, p.offset, entry)
	newRun, newFile := runs && (!p.inRun || id.Run != p.lastID.Run), files && p.block.File() != p.file
	if (newRun || newFile) && !p.boundary {
		p.boundary = true
		return nil
	}
	p.boundary = false
	if newRun || newFile {
		p.crossedAt = entry
	}
	if err := p.end(f, entry, newRun, newFile); err != nil {
		return err
	}
	fire := f.loop.IncidentSvc.Fire
	if newFile && p.block.File() != "" {
		if err := fire(interfaces.Incident{Kind: interfaces.BeginFile, File: p.block.File(), ID: id, Entry: entry}); err != nil {
			return fmt.Errorf("at the beginning of %s: %w", p.block.File(), err)
		}
		p.file = p.block.File()
	}
	if newRun {
		if err := fire(interfaces.Incident{Kind: interfaces.BeginRun, ID: id, Entry: entry}); err != nil {
			return fmt.Errorf("at the beginning of run %d: %w", id.Run, err)
		}
		p.inRun = true
	}
	p.limit = p.offset + int(min(int64(p.size-p.offset), f.loop.end-entry))
	for i := p.offset + 1; runs && numbered && i < p.limit; i++ {
		next, _ := p.block.ID(i)
		if next.Run != id.Run {
			p.limit = i
		}
	}
	p.lastID, _ = idOf(p.block, p.limit-1, entry+int64(p.limit-1-p.offset))
	return nil
}

// end tells listeners that the run, the file or both have ended.
func (p *position) end(f *feed, entry int64, run, file bool) (err error) {
	fire := f.loop.IncidentSvc.Fire
	if run && p.inRun {
		p.inRun = false
		failed := fire(interfaces.Incident{Kind: interfaces.EndRun, ID: p.lastID, Entry: entry})
		if failed != nil {
			err = fmt.Errorf("at the end of run %d: %w", p.lastID.Run, failed)
		}
	}
	if file && p.file != "" {
		name := p.file
		p.file = ""
		failed := fire(interfaces.Incident{Kind: interfaces.EndFile, File: name, ID: p.lastID, Entry: entry})
		if failed != nil {
			err = errors.Join(err, fmt.Errorf("at the end of %s: %w", name, failed))
		}
	}
	return err
}

func (p *position) close(f *feed) error {
	if f.retired > p.crossedAt {
		p.lastID = f.retiredID
	}
	return p.end(f, f.retired, true, true)
}
