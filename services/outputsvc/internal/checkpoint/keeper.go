package checkpoint

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/data/inputcatalog"
	"github.com/athrun/athrun/services/outputsvc/internal/identity"
	"github.com/athrun/athrun/services/outputsvc/internal/workfolder"
)

// Keeper saves one run's checkpoints, and takes over the work in those of earlier runs. Its methods
// are called by one goroutine at a time, with no event in flight.
type Keeper struct {
	Service string // the output service's name, for messages
	Log     core.Logger
	App     interfaces.IApplicationMgr
	Work    *workfolder.Folder
	Job     *identity.Identity
	Outputs []string // the job's files, as their components named them
	Streams []interfaces.IOutputStream
	Sampled inputcatalog.Sampled // nil in a job without samples
	// The run, with any that it continues, covers the entries from First up to End.
	First, End int64
	// These are the service's properties of the same names.
	Resume, AllowModuleChange bool
	Merge                     []string

	earlier []*checkpointHead // what it continues or merges, in input order
}

// Find looks for the work that the run continues, and checks all that it can without the input.
func (k *Keeper) Find() error {
	switch {
	case len(k.Merge) > 0:
		return k.findShards()
	case k.Resume:
		return k.findCheckpoint()
	case workfolder.HasCheckpoint(k.Work.Path()):
		k.Log.Warn().Msgf("Starting afresh, although --resume could continue from %s", k.Work.Path())
	}
	return nil
}

// Done gives the entry at which the earlier runs stopped, and how many of their events failed.
func (k *Keeper) Done() (next, failed int64) {
	next = k.First
	for _, c := range k.earlier {
		next = c.Next
		failed += c.Failed
	}
	return next, failed
}

// Save closes the streams' segments and replaces the checkpoint.
func (k *Keeper) Save(complete bool) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s cannot save a checkpoint: %w", k.Service, err)
		}
	}()
	counts := k.App.Counts()
	c := checkpoint{
		checkpointHead: checkpointHead{First: k.First, Next: k.First + counts.Events.Read, End: k.End, Failed: counts.Events.Failed, Complete: complete},
		Job:            k.Job.Redacted(), Outputs: k.Outputs, Counts: counts,
		Accumulators: map[string]json.RawMessage{}, Segments: map[string][]interfaces.Segment{},
	}
	for _, a := range k.App.Accumulators() {
		c.Accumulators[a.Name()], err = a.Save()
		if err != nil {
			return fmt.Errorf("%s: %w", a.Name(), err)
		}
	}
	named := map[string]bool{}
	for _, st := range k.Streams {
		segments, err := st.CloseSegments()
		if err != nil {
			return err
		}
		for _, segment := range segments {
			segment.Path = filepath.Base(segment.Path)
			c.Segments[st.Name()] = append(c.Segments[st.Name()], segment)
			named[segment.Path] = true
		}
	}
	text, err := c.seal()
	if err != nil {
		return err
	}
	if err := k.Work.ReplaceCheckpoint(text, named); err != nil {
		return err
	}
	k.Log.Debug().Msgf("Checkpoint before event %d", c.Next)
	return nil
}

// refusal says why the checkpoint in a folder cannot be used.
func (k *Keeper) refusal(folder string, err error) error {
	if len(k.Merge) > 0 {
		return fmt.Errorf("cannot merge %s: %w", filepath.Dir(folder), err)
	}
	return fmt.Errorf("cannot resume from %s: %w; run without --resume to start afresh", folder, err)
}

// note adds a checkpoint to those that the run continues.
func (k *Keeper) note(folder string) (*checkpointHead, error) {
	c, err := readCheckpoint(folder)
	if err == nil {
		err = k.setupDifferenceFrom(c.Job)
	}
	if err != nil {
		return nil, k.refusal(folder, err)
	}
	head := c.checkpointHead
	k.earlier = append(k.earlier, &head)
	return &head, nil
}

func (k *Keeper) findCheckpoint() error {
	if workfolder.HasCheckpoint(k.Work.Path()) {
		c, err := k.note(k.Work.Path())
		if err == nil && (c.First != k.First || c.End != k.End) {
			err = k.refusal(c.folder, errors.New("it is of another shard"))
		}
		return err
	}
	return nil
}

// Restore adds what the earlier runs did to this one. It holds one checkpoint at a time.
func (k *Keeper) Restore() error {
	for _, head := range k.earlier {
		c, err := readCheckpoint(head.folder)
		if err == nil && c.checkpointHead != *head {
			err = errors.New("it is still being written")
		}
		if err == nil {
			err = k.absorb(c)
		}
		if err != nil {
			return k.refusal(head.folder, err)
		}
	}
	if len(k.Merge) > 0 {
		k.Log.Info().Msgf("Merging %d shard(s)", len(k.earlier))
		return k.checkLastShard()
	}
	if k.Resume && len(k.earlier) == 0 {
		if err := k.checkOtherCheckpoints(); err != nil {
			return err
		}
		k.Log.Info().Msgf("The job has no checkpoint in %s, so it starts from its first event", filepath.Dir(k.Work.Path()))
	}
	for _, c := range k.earlier {
		k.Log.Info().Msgf("Resuming at event %d; %d event(s) are done", c.Next, c.Next-c.First)
	}
	return nil
}

func (k *Keeper) absorb(c *checkpoint) error {
	if err := cmp.Or(k.setupDifferenceFrom(c.Job), k.Job.InputDifferenceFrom(c.Job)); err != nil {
		return err
	}
	k.narrowStreams(c)
	if err := k.Job.DataDifferenceFrom(c.Job); err != nil {
		return err
	}
	accumulators := k.App.Accumulators()
	if len(c.Accumulators) != len(accumulators) {
		return errors.New("the job's histograms and accumulators have changed")
	}
	for _, st := range k.Streams {
		for _, segment := range c.Segments[st.Name()] {
			segment.Path = filepath.Join(c.folder, filepath.Base(segment.Path))
			if err := st.AdoptSegment(segment); err != nil {
				return err
			}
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
	k.App.CarryOver(c.Counts)
	for _, warning := range k.Job.InheritVersions(c.Job) {
		k.Log.Warn().Msg(warning)
	}
	return nil
}

// setupDifferenceFrom names the first change since then that shows before the input is opened, or
// returns nil. A change in athrun's own version is none.
func (k *Keeper) setupDifferenceFrom(then identity.Identity) error {
	if change := k.Job.ModuleChange(then.Stamp); change != "" && !k.AllowModuleChange {
		return fmt.Errorf("%s; if that leaves the results alone, add --set %s.AllowModuleChange=true", change, k.Service)
	}
	return k.Job.OptionsDifferenceFrom(then, k.App)
}
