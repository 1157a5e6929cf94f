package inputsvc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/inputcatalog"
	"github.com/athrun/athrun/internal/data/storage"
	"github.com/athrun/athrun/internal/jobfiles"
	"github.com/athrun/athrun/internal/wiring"
)

func init() { core.Declare("EventSelector", newSelector) }

// selector is EventSelector, the standard source of events.
type selector struct {
	core.Service `doc:"reads events from ROOT, Parquet and CSV files"`

	Input []string `provenance:"-" doc:"files, globs, URLs, and lists of them (NAME.list, NAME.txt or @NAME)"`
	Tree  string   `doc:"the tree in ROOT files; by default the only one, or else Events, CollectionTree or EventData"`

	SkipBadFiles bool `provenance:"-" doc:"go on without the files that cannot be opened, and list them in the summary and the provenance"`

	Catalog string `provenance:"-" doc:"what athrun submit found in the input, to use in place of Input"`

	RunColumns   []string `doc:"run numbers come from the first of these columns that a file has"`
	LumiColumns  []string `doc:"likewise for luminosity blocks"`
	EventColumns []string `doc:"likewise for event numbers"`

	Threads int           `provenance:"-" doc:"most columns decoded at once; 0: one for each core, and at least 8 from a server"`
	Retries int           `provenance:"-" doc:"further tries after a request to a server fails: after 0.25 s and then twice as long each time, or as Retry-After says, up to 10 minutes"`
	Timeout time.Duration `provenance:"-" doc:"time allowed for each try, of at most 8 MiB, or for a stall in a download"`

	Fallback interfaces.IEventSelector `use:"" doc:"the source to use when Input is empty"`

	EventDataSvc   interfaces.IEventDataSvc
	ApplicationMgr interfaces.IApplicationMgr

	// sample is nil unless the selector reads one for SampleSvc.
	sample *sample

	sources []source               // Input, expanded
	servers storage.Session        // what is known of the servers that have them
	lists   []string               // the files in Input that list others
	files   []interfaces.InputFile // nil until they have been surveyed
	// catalog is what Catalog holds, and frozenTrees what stands beside that; or else both are nil.
	catalog     *inputcatalog.Catalog
	frozenTrees *inputcatalog.FrozenTrees
	directory   directory
	// skipped has the files that were left out of sources and files.
	skipped []interfaces.SkippedFile
	// specimens has the first file with each distinct set of columns, among those with events.
	specimens []int
	// treesDiffer says why some files may not hold the same kind of entries, or is empty.
	treesDiffer string
	// carried has the names of the trees that streams will copy.
	carried []string
	// columns has those of all files, once they have been asked for.
	columns []columnar.Column
	// first stays open from the survey until it is read, as most jobs have one file. Whoever takes it closes it.
	first atomic.Pointer[openFile]

	ctx    context.Context // ends at Finalize
	cancel context.CancelFunc
	reader *reader // from Open
	// warned has the names of the columns whose missing values have been warned of.
	warned sync.Map
}

func newSelector() *selector {
	return &selector{
		RunColumns:   []string{"run", "Run", "runNumber", "EventInfoAuxDyn.runNumber"},
		LumiColumns:  []string{"luminosityBlock", "lumiBlock", "lumi", "Lumi", "EventInfoAuxDyn.lumiBlock"},
		EventColumns: []string{"event", "Event", "eventNumber", "EventInfoAuxDyn.eventNumber"},
		Retries:      storage.DefaultOptions.Retries,
		Timeout:      storage.DefaultOptions.Timeout,
		ctx:          context.Background(),
	}
}

// Validate expands Input into the names of files.
func (s *selector) Validate() (err error) {
	switch {
	case s.Threads < 0:
		return fmt.Errorf("the property Threads is %d; it cannot be negative", s.Threads)
	case s.Retries < 0:
		return fmt.Errorf("the property Retries is %d; it cannot be negative", s.Retries)
	case s.Timeout <= 0:
		return fmt.Errorf("the property Timeout is %v; it must be above 0", s.Timeout)
	}
	if s.Catalog != "" {
		return s.useCatalog()
	}
	s.sources, s.lists, err = expand(s.Input)
	if !s.SkipBadFiles && slices.ContainsFunc(s.sources, func(from source) bool { return from.absent != nil }) {
		return s.survey(nil) // to name the other bad files too
	}
	return err
}

// Initialize makes the selector ready for Open.
func (s *selector) Initialize() error {
	s.ctx, s.cancel = context.WithCancel(context.Background())
	registry := jobfiles.Of(s.ApplicationMgr)
	registry.Reads(jobfiles.Input, s.Catalog)
	registry.Reads(jobfiles.Input, s.lists...)
	for _, source := range s.sources {
		registry.Reads(jobfiles.Input, source.name)
	}
	for _, f := range s.skipped {
		registry.Reads(jobfiles.Input, f.Name)
	}
	return nil
}

func (s *selector) storageOptions() storage.Options {
	opt := storage.DefaultOptions
	opt.Retries, opt.Timeout, opt.Session = s.Retries, s.Timeout, &s.servers
	return opt
}

func (s *selector) threads() int {
	if s.Threads > 0 {
		return s.Threads
	}
	return runtime.GOMAXPROCS(0)
}

// InputFiles implements interfaces.IInputCatalog.
func (s *selector) InputFiles() ([]interfaces.InputFile, error) {
	if catalog, ok := s.Fallback.(interfaces.IInputCatalog); ok && len(s.sources) == 0 {
		return catalog.InputFiles()
	}
	if len(s.sources) == 0 {
		return []interfaces.InputFile{}, nil
	}
	err := s.survey(nil)
	return s.files, err
}

// Report implements interfaces.IReporter.
func (s *selector) Report(summary *interfaces.Summary) {
	summary.SkippedFiles = append(summary.SkippedFiles, s.skipped...)
}

// Open implements interfaces.IEventSelector. It checks every file, and starts to read ahead.
func (s *selector) Open(request interfaces.InputRequest) (entries int64, err error) {
	if len(s.sources) == 0 {
		if s.Fallback == nil {
			return 0, interfaces.ErrNoInput
		}
		return s.Fallback.Open(request)
	}
	products, entries, err := s.prepare(request.Columns)
	if err != nil {
		return 0, err
	}
	s.Log(nil).Info().Msgf("Input: %d entries in %d file(s), starting with %s", entries, len(s.files), s.files[0].Name)
	if request.Skip > 0 && request.Skip >= entries {
		s.Log(nil).Warn().Msgf("Skipping %d events leaves none of the %d", request.Skip, entries)
	}
	s.startReading(products, request.Skip, request.Max)
	return entries, nil
}

// prepare checks that every file has the columns, and counts the entries.
func (s *selector) prepare(columns []interfaces.Column) (products []*product, entries int64, err error) {
	products = make([]*product, len(columns))
	stored := sync.OnceValues(s.storedColumns)
	for i, column := range columns {
		var problem error
		products[i], problem = newProduct(column, s.ApplicationMgr.Graph(), stored)
		err = errors.Join(err, problem)
	}
	if err == nil && s.sample != nil {
		err = s.sample.excuse(products, stored)
	}
	if err != nil {
		return nil, 0, err
	}
	if err := s.survey(products); err != nil {
		return nil, 0, err
	}
	if err := s.check(products); err != nil {
		return nil, 0, err
	}
	for _, f := range s.files {
		entries += f.Entries
	}
	s.warnOfRepeats()
	for _, f := range s.skipped {
		s.Log(nil).Warn().Msgf("Going on without %s: %s", f.Name, f.Error)
	}
	return products, entries, nil
}

// startReading begins to read ahead, for Next.
func (s *selector) startReading(products []*product, skip, most int64) {
	s.reader = s.startReader(products, skip, most)
}

func (s *selector) warnOfRepeats() {
	seen := map[string]string{}
	for _, f := range s.files {
		if earlier, ok := seen[f.Fingerprint]; ok && f.Entries > 0 {
			s.Log(nil).Warn().Msgf("%s repeats %s, so its events count more than once", f.Name, earlier)
			return
		}
		seen[f.Fingerprint] = f.Name
	}
}

// Next implements interfaces.IEventSelector.
func (s *selector) Next(ctx context.Context) (interfaces.IEventBlock, error) {
	switch {
	case s.reader != nil:
		return s.reader.next(ctx)
	case s.Fallback != nil:
		return s.Fallback.Next(ctx)
	}
	return nil, io.EOF
}

var _ wiring.InputPipeliner = (*selector)(nil)

// Pipeline implements wiring.InputPipeliner.
func (s *selector) Pipeline() wiring.InputPipeline {
	if s.reader == nil {
		return nil
	}
	return s.reader
}

// Finalize ends the reading ahead and closes the files.
func (s *selector) Finalize() (err error) {
	s.cancel()
	if s.reader != nil {
		err = s.reader.stop()
	}
	s.closeFirst()
	s.servers.Close()
	return err
}

func (s *selector) closeFirst() {
	if f := s.first.Swap(nil); f != nil {
		f.close()
	}
}
