package outputsvc

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/data/records"
)

const checkpointFormat = 1

// sealed is the file checkpoint.json.
type sealed struct {
	Format int `json:"format"`
	// Checksum is the CRC-32 of State as it stands in the file.
	Checksum uint32          `json:"checksum"`
	State    json.RawMessage `json:"state"`
}

// checkpointHead is the part of a checkpoint that is kept in memory for each of many shards.
type checkpointHead struct {
	folder string
	// The run covers the entries from First up to End, and has done those before Next.
	First  int64 `json:"first"`
	Next   int64 `json:"next"`
	End    int64 `json:"end"`
	Failed int64 `json:"failed"`
	// Complete marks a finished shard. Its Next is below End if the input ended first.
	Complete bool `json:"complete"`
}

type checkpoint struct {
	checkpointHead
	Job          identity                     `json:"job"`
	Outputs      []string                     `json:"outputs,omitempty"` // absent in the first release
	Counts       *interfaces.Summary          `json:"counts"`
	Accumulators map[string]json.RawMessage   `json:"accumulators"`
	Segments     map[string][]records.Segment `json:"segments"` // by stream; paths are within the folder
}

// save closes the streams' segments and replaces the checkpoint.
func (s *service) save(complete bool) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s cannot save a checkpoint: %w", s.Name(), err)
		}
	}()
	counts := s.ApplicationMgr.Counts()
	c := checkpoint{
		checkpointHead: checkpointHead{First: s.first, Next: s.first + counts.Events.Read, End: s.end, Failed: counts.Events.Failed, Complete: complete},
		Job:            s.job.redacted(), Outputs: s.outputNames(), Counts: counts,
		Accumulators: map[string]json.RawMessage{}, Segments: map[string][]records.Segment{},
	}
	for _, a := range s.ApplicationMgr.Accumulators() {
		if c.Accumulators[a.Name()], err = a.Save(); err != nil {
			return fmt.Errorf("%s: %w", a.Name(), err)
		}
	}
	named := map[string]bool{}
	for _, st := range s.streams {
		if err := st.closeSegment(); err != nil {
			return err
		}
		for _, segment := range st.table.Segments {
			segment.Path = filepath.Base(segment.Path)
			c.Segments[st.Name()], named[segment.Path] = append(c.Segments[st.Name()], segment), true
		}
	}
	state, err := json.Marshal(c)
	if err != nil {
		return err
	}
	text, err := json.Marshal(sealed{checkpointFormat, crc32.ChecksumIEEE(state), state})
	if err != nil {
		return err
	}
	if err := s.work.replaceCheckpoint(text, named); err != nil {
		return err
	}
	s.Log(nil).Debug().Msgf("Checkpoint before event %d", c.Next)
	return nil
}

func readCheckpoint(folder string) (*checkpoint, error) {
	text, err := os.ReadFile(filepath.Join(folder, checkpointName))
	if err != nil {
		return nil, err
	}
	var file sealed
	c := &checkpoint{checkpointHead: checkpointHead{folder: folder}}
	if err := json.Unmarshal(text, &file); err == nil && file.Format != checkpointFormat {
		return nil, fmt.Errorf("the checkpoint has format %d, and this athrun reads format %d", file.Format, checkpointFormat)
	} else if err != nil || crc32.ChecksumIEEE(file.State) != file.Checksum || json.Unmarshal(file.State, c) != nil || c.Counts == nil {
		return nil, errors.New("the checkpoint is damaged")
	}
	return c, nil
}

// refusal says why the checkpoint in a folder cannot be used.
func (s *service) refusal(folder string, err error) error {
	if len(s.Merge) > 0 {
		return fmt.Errorf("cannot merge %s: %w", filepath.Dir(folder), err)
	}
	return fmt.Errorf("cannot resume from %s: %w; run without --resume to start afresh", folder, err)
}

// note adds a checkpoint to those that the run continues.
func (s *service) note(folder string) (*checkpointHead, error) {
	c, err := readCheckpoint(folder)
	if err == nil {
		err = s.setupDifferenceFrom(c.Job)
	}
	if err != nil {
		return nil, s.refusal(folder, err)
	}
	head := c.checkpointHead
	s.earlier = append(s.earlier, &head)
	return &head, nil
}

func (s *service) findCheckpoint() error {
	if hasCheckpoint(s.work.path) {
		c, err := s.note(s.work.path)
		if err == nil && (c.First != s.first || c.End != s.end) {
			err = s.refusal(c.folder, errors.New("it is of another shard"))
		}
		return err
	}
	return nil
}

// findShards puts the shards in input order, and checks that each entry is in exactly one.
func (s *service) findShards() error {
	for _, folder := range s.Merge {
		folder = filepath.Join(folder, shardFolder)
		if !hasCheckpoint(folder) {
			return s.refusal(folder, errors.New("it holds no shard"))
		}
		if c, err := s.note(folder); err != nil {
			return err
		} else if !c.Complete {
			return s.refusal(folder, fmt.Errorf("the shard has not finished; it stopped before entry %d", c.Next))
		}
	}
	slices.SortStableFunc(s.earlier, func(a, b *checkpointHead) int {
		return cmp.Or(cmp.Compare(a.First, b.First), cmp.Compare(a.End, b.End))
	})
	covered := s.first
	for i, c := range s.earlier {
		switch {
		case c.First < covered && i > 0:
			return s.refusal(c.folder, fmt.Errorf("entry %d is also in %s", c.First, filepath.Dir(s.earlier[i-1].folder)))
		case c.First != covered:
			return fmt.Errorf("cannot merge: the shard of the entries from %d up to %d is missing", covered, c.First)
		}
		covered = c.End
	}
	return nil
}

// checkLastShard needs the input, whose end may be the job's.
func (s *service) checkLastShard() error {
	end := s.end
	if len(s.job.Inputs) > 0 {
		var entries int64
		for _, file := range s.job.Inputs {
			entries += file.Entries
		}
		end = min(end, entries)
	}
	if last := s.earlier[len(s.earlier)-1]; last.End < end && last.Next == last.End {
		return fmt.Errorf("cannot merge: the shard of the entries from %d on is missing", last.End)
	}
	return nil
}

// restore adds what the earlier runs did to this one. It holds one checkpoint at a time.
func (s *service) restore() error {
	for _, head := range s.earlier {
		c, err := readCheckpoint(head.folder)
		if err == nil && c.checkpointHead != *head {
			err = errors.New("it is still being written")
		}
		if err == nil {
			err = s.absorb(c)
		}
		if err != nil {
			return s.refusal(head.folder, err)
		}
	}
	if len(s.Merge) > 0 {
		s.Log(nil).Info().Msgf("Merging %d shard(s)", len(s.earlier))
		return s.checkLastShard()
	}
	if s.Resume && len(s.earlier) == 0 {
		if err := s.checkOtherCheckpoints(); err != nil {
			return err
		}
		s.Log(nil).Info().Msgf("The job has no checkpoint in %s, so it starts from its first event", filepath.Dir(s.work.path))
	}
	for _, c := range s.earlier {
		s.Log(nil).Info().Msgf("Resuming at event %d; %d event(s) are done", c.Next, c.Next-c.First)
	}
	return nil
}

func (s *service) absorb(c *checkpoint) error {
	if err := cmp.Or(s.setupDifferenceFrom(c.Job), s.job.dataDifferenceFrom(c.Job)); err != nil {
		return err
	}
	accumulators := s.ApplicationMgr.Accumulators()
	if len(c.Accumulators) != len(accumulators) {
		return errors.New("the job's histograms and accumulators have changed")
	}
	for _, st := range s.streams {
		for _, segment := range c.Segments[st.Name()] {
			segment.Path = filepath.Join(c.folder, filepath.Base(segment.Path))
			if err := segment.Verify(); err != nil {
				return err
			}
			st.table.Segments = append(st.table.Segments, segment)
		}
	}
	for _, a := range accumulators {
		saved, ok := c.Accumulators[a.Name()]
		if !ok {
			return fmt.Errorf("it has no total for %s", a.Name())
		}
		if err := a.Merge(saved); err != nil {
			return fmt.Errorf("%s: %w", a.Name(), err)
		}
	}
	s.ApplicationMgr.CarryOver(c.Counts)
	s.inheritVersions(c.Job)
	return nil
}
