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
	"github.com/athrun/athrun/internal/data/storage"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/jobfiles"
	"github.com/athrun/athrun/internal/version"
)

func init() {
	core.Declare("OutputSvc", func() *service { return &service{CheckpointInterval: 30 * time.Second, MaxBuffer: 64 << 20} })
}

// shardFolder is the work folder of a shard, in its output folder.
const shardFolder = "shard"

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
	streams []*stream
	work    *workFolder // nil if the job leaves nothing behind
	job     identity
	// The run, with any that it continues, covers the entries from first up to end.
	first, end int64
	earlier    []*checkpointHead // what it continues or merges, in input order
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

func (s *service) registry() *jobfiles.Registry { return jobfiles.Of(s.ApplicationMgr) }

func (s *service) Provenance() string { return s.provenance }

func (s *service) isShard() bool { return len(s.Shard) > 0 }

// Start takes the work folder, and finds out how much of the job is done.
func (s *service) Start() (err error) {
	settings := s.ApplicationMgr.Settings()
	s.first, s.end = settings.SkipEvents, math.MaxInt64
	if settings.EvtMax >= 0 {
		s.end = s.first + min(settings.EvtMax, math.MaxInt64-s.first)
	}
	folder := workPrefix + nameKey(s.files)
	if s.isShard() {
		folder = shardFolder
		if s.first = min(max(s.first, s.Shard[0]), s.end); s.Shard[1] >= 0 {
			s.end = max(s.first, min(s.end, s.Shard[1]))
		}
	} else if len(s.files) == 0 && !s.Resume && len(s.Merge) == 0 {
		return nil
	}
	if s.job.Options, err = s.ApplicationMgr.Options(); err != nil {
		return err
	}
	if s.job.Files, err = checksums(s.needs); err != nil {
		return err
	}
	s.job.Stamp, s.job.Columns = version.Own(), map[string][]string{}
	for _, st := range s.streams {
		s.job.Columns[st.Name()] = st.describeColumns()
	}
	if s.work, err = openWorkFolder(filepath.Join(settings.OutputDir, folder)); err != nil {
		return err
	}
	s.registry().Reserve(s.work.path)
	for _, shard := range s.Merge {
		s.registry().Reserve(filepath.Join(shard, shardFolder))
	}
	switch {
	case len(s.Merge) > 0:
		return s.findShards()
	case s.Resume:
		return s.findCheckpoint()
	case hasCheckpoint(s.work.path):
		s.Log(nil).Warn().Msgf("Starting afresh, although --resume could continue from %s", s.work.path)
	}
	return nil
}

func (s *service) Remaining() (skip, most, failed int64) {
	skip = s.first
	for _, c := range s.earlier {
		skip, failed = c.Next, failed+c.Failed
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
	if s.job.Inputs, err = s.inputFiles(); err != nil {
		return err
	}
	for _, input := range s.job.Inputs { // a user's source of events declares them in no other way
		s.registry().Reads(jobfiles.Input, storage.LocalPath(input.Name))
	}
	if s.work == nil {
		return nil
	}
	if err := s.restore(); err != nil {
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
		if st.queue.bytes.Load() > s.MaxBuffer {
			return true
		}
	}
	return false
}

func (s *service) Checkpoint() error {
	if s.work == nil {
		return nil
	}
	return s.save(false)
}

// Finalize makes the files, or the shard, if the job has succeeded.
func (s *service) Finalize() (err error) {
	if s.work == nil {
		return nil
	}
	published := false
	switch {
	case !s.opened || s.ApplicationMgr.Err() != nil:
	case s.isShard():
		err = s.save(true)
	default:
		err = s.publish()
		published = err == nil
	}
	for _, st := range s.streams {
		st.abandon()
	}
	if s.opened && !published && (err != nil || s.ApplicationMgr.Err() != nil) && hasCheckpoint(s.work.path) {
		s.Log(nil).Info().Msgf("No output file was replaced; --resume continues from the checkpoint in %s", s.work.path)
	}
	return errors.Join(err, s.work.close(published))
}

func (s *service) publish() error {
	// Making large files takes long enough to be killed in, and may fill the disk.
	if len(s.streams) > 0 && len(s.Merge) == 0 {
		if err := s.save(false); err != nil {
			return err
		}
	}
	var err error
	if s.provenance, err = s.job.provenance(s.first, s.ApplicationMgr.Counts().Events); err != nil {
		return err
	}
	if err := s.registry().Publish(); err != nil {
		return err
	}
	s.discardSuperseded()
	const listed = 12
	for _, f := range s.files[:min(len(s.files), listed)] {
		s.Log(nil).Info().Msgf("Wrote %s", f.Path())
	}
	if more := len(s.files) - listed; more > 0 {
		s.Log(nil).Info().Msgf("Wrote %d more file(s)", more)
	}
	return nil
}
