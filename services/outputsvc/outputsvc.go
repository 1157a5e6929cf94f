package outputsvc

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/data/inputcatalog"
	"github.com/athrun/athrun/internal/data/storage"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/jobfiles"
	"github.com/athrun/athrun/internal/version"
	"github.com/athrun/athrun/internal/wiring"
	"github.com/athrun/athrun/services/outputsvc/internal/checkpoint"
	"github.com/athrun/athrun/services/outputsvc/internal/identity"
	"github.com/athrun/athrun/services/outputsvc/internal/stream"
	"github.com/athrun/athrun/services/outputsvc/internal/workfolder"
)

func init() {
	core.Declare("OutputSvc", func() *service { return &service{CheckpointInterval: 30 * time.Second, MaxBuffer: 64 << 20} })
	core.Declare("OutputStream", stream.New)
}

var _ interfaces.IStreamCheckpointer = (*service)(nil)

type service struct {
	core.Service `doc:"gives output files their names once the job has succeeded, and keeps checkpoints"`

	Resume             bool          `doc:"continue from the checkpoint in the output folder, if there is one"`
	CheckpointInterval time.Duration `doc:"least time between checkpoints; 0: only when interrupted"`
	MaxBuffer          int64         `doc:"bytes that a stream may hold behind a slow event before no more events begin"`
	Shard              []int64       `doc:"[first, end]: process only these entries, and leave a shard to merge rather than files; end -1: all the rest"`
	Merge              []string      `doc:"output folders of all the job's shards, from which to make its files"`
	AllowModuleChange  bool          `doc:"resume or merge work that was done with another version of your own module"`

	ApplicationMgr interfaces.IApplicationMgr
	EventSelector  interfaces.IEventSelector

	files   []*jobfiles.Output
	needs   []string // from DependOn
	streams []interfaces.IOutputStream
	job     identity.Identity
	// work and checkpoints are nil if the job leaves nothing behind.
	work        *workfolder.Folder
	checkpoints *checkpoint.Keeper
	// The run, with any that it continues, covers the entries from first up to end.
	first, end int64
	opened     bool
	provenance string
}

func (s *service) Validate() error {
	switch {
	case s.CheckpointInterval < 0 || s.MaxBuffer < 0:
		return errors.New("CheckpointInterval and MaxBuffer cannot be negative")
	case len(s.Shard) > 0 && (len(s.Shard) != 2 || s.Shard[0] < 0 || s.Shard[1] < s.Shard[0] && s.Shard[1] != -1):
		return fmt.Errorf("the Shard is %v; want [first, end] with first from 0, and end not below it or -1", s.Shard)
	case len(s.Shard) > 0 && len(s.Merge) > 0:
		return errors.New("a job cannot both be a Shard and Merge others")
	}
	return nil
}

func (s *service) AddFile(owner interfaces.IComponent, name string, write func(*os.File) error) {
	output := jobfiles.NewOutput(owner.Name(), name, func(file *os.File) error {
		return guard.Isolate(func() error { return write(file) })
	})
	s.files = append(s.files, output)
	if !s.isShard() {
		s.registry().AddOutput(output)
	}
}

func (s *service) DependOn(path string) {
	s.needs = append(s.needs, path)
	s.registry().Reads(jobfiles.Input, path)
}

var _ wiring.DependencyLister = (*service)(nil)

// Dependencies lists the paths that were given to DependOn. athrun submit sends those files with
// the shards.
func (s *service) Dependencies() []string { return s.needs }

func (s *service) AddStream(st interfaces.IOutputStream) { s.streams = append(s.streams, st) }

func (s *service) NewSegmentPath() string { return s.work.NewSegmentPath() }

func (s *service) registry() *jobfiles.Registry { return jobfiles.Of(s.ApplicationMgr) }

func (s *service) Provenance() string { return s.provenance }

func (s *service) isShard() bool { return len(s.Shard) > 0 }

// Start takes the work folder, and finds out how much of the job is done.
func (s *service) Start() error {
	s.first, s.end = s.entries()
	outputs := make([]string, len(s.files))
	for i, f := range s.files {
		outputs[i] = f.Name()
	}
	folder := workfolder.Name(outputs)
	if s.isShard() {
		folder = workfolder.Shard
	} else if len(s.files) == 0 && !s.Resume && len(s.Merge) == 0 {
		return nil
	}
	if err := s.identify(); err != nil {
		return err
	}
	work, err := workfolder.Open(filepath.Join(s.ApplicationMgr.Settings().OutputDir, folder))
	if err != nil {
		return err
	}
	s.work = work
	s.registry().Reserve(work.Path())
	for _, shard := range s.Merge {
		s.registry().Reserve(filepath.Join(shard, workfolder.Shard))
	}
	s.checkpoints = &checkpoint.Keeper{
		Service: s.Name(), Log: s.Log(nil), App: s.ApplicationMgr,
		Work: work, Job: &s.job, Outputs: outputs, Streams: s.streams, First: s.first, End: s.end,
		Resume: s.Resume, Merge: s.Merge, AllowModuleChange: s.AllowModuleChange,
	}
	s.checkpoints.Sampled, _ = s.EventSelector.(inputcatalog.Sampled)
	return s.checkpoints.Find()
}

// entries gives the job's range of entries, cut to the shard if it is one.
func (s *service) entries() (first, end int64) {
	settings := s.ApplicationMgr.Settings()
	first, end = settings.SkipEvents, math.MaxInt64
	if settings.EvtMax >= 0 {
		end = first + min(settings.EvtMax, math.MaxInt64-first)
	}
	if s.isShard() {
		first = min(max(first, s.Shard[0]), end)
		if s.Shard[1] >= 0 {
			end = max(first, min(end, s.Shard[1]))
		}
	}
	return first, end
}

// identify records all of the job's identity but its inputs, which are not open yet.
func (s *service) identify() error {
	options, err := s.ApplicationMgr.Options()
	if err != nil {
		return err
	}
	files, err := identity.Checksums(s.needs)
	if err != nil {
		return err
	}
	s.job = identity.Identity{Stamp: version.Own(), Options: options, Files: files, Columns: map[string][]string{}}
	for _, st := range s.streams {
		s.job.Columns[st.Name()] = st.Columns()
	}
	return nil
}

func (s *service) Remaining() (skip, most, failed int64) {
	skip = s.first
	if s.checkpoints != nil {
		skip, failed = s.checkpoints.Done()
	}
	switch {
	case len(s.Merge) > 0:
		return s.first, 0, failed
	case s.end == math.MaxInt64:
		return skip, -1, failed
	}
	return skip, s.end - skip, failed
}

func (s *service) InputOpened() (err error) {
	if s.work == nil && !s.registry().WritesAny() {
		return nil
	}
	s.job.Inputs, err = s.inputFiles()
	if err != nil {
		return err
	}
	for _, input := range s.job.Inputs { // a user's source of events declares them in no other way
		s.registry().Reads(jobfiles.Input, storage.LocalPath(input.Name))
	}
	if s.work == nil {
		return nil
	}
	if err := s.checkpoints.Restore(); err != nil {
		return err
	}
	s.opened = true
	return nil
}

func (s *service) inputFiles() ([]interfaces.InputFile, error) {
	if catalog, ok := s.EventSelector.(interfaces.IInputCatalog); ok {
		return catalog.InputFiles()
	}
	return nil, nil
}

func (s *service) Interval() time.Duration {
	if s.work == nil {
		return 0
	}
	return s.CheckpointInterval
}

func (s *service) Congested() bool {
	for _, st := range s.streams {
		if st.Buffered() > s.MaxBuffer {
			return true
		}
	}
	return false
}

func (s *service) Checkpoint() error {
	if s.work == nil {
		return nil
	}
	return s.checkpoints.Save(false)
}

// Finalize makes the files, or the shard, if the job has succeeded.
func (s *service) Finalize() (err error) {
	if s.work == nil {
		return nil
	}
	published := false
	switch {
	case s.ApplicationMgr.Err() != nil:
	case !s.opened:
		err = errors.New("no file was written, because the event loop never called InputOpened; a replacement of EventLoopMgr must call it in Start")
	case s.isShard():
		err = s.checkpoints.Save(true)
	default:
		err = s.publish()
		published = err == nil
	}
	if s.opened && !published && (err != nil || s.ApplicationMgr.Err() != nil) && workfolder.HasCheckpoint(s.work.Path()) {
		s.Log(nil).Info().Msgf("No output file was replaced; --resume continues from the checkpoint in %s", s.work.Path())
	}
	return errors.Join(err, s.work.Close(published))
}

func (s *service) publish() error {
	// Making large files takes long enough to be killed in, and may fill the disk.
	if len(s.streams) > 0 && len(s.Merge) == 0 {
		if err := s.checkpoints.Save(false); err != nil {
			return err
		}
	}
	var err error
	s.provenance, err = s.job.Provenance(s.first, s.ApplicationMgr.Counts())
	if err != nil {
		return err
	}
	if err := s.registry().Publish(); err != nil {
		return err
	}
	s.checkpoints.DiscardSuperseded()
	const listed = 12
	for _, f := range s.files[:min(len(s.files), listed)] {
		s.Log(nil).Info().Msgf("Wrote %s", f.Path())
	}
	if more := len(s.files) - listed; more > 0 {
		s.Log(nil).Info().Msgf("Wrote %d more file(s)", more)
	}
	return nil
}
