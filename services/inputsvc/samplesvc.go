package inputsvc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/analysis"
	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/inputcatalog"
	"github.com/athrun/athrun/internal/wiring"
)

func init() {
	core.Declare("SampleSvc", func() *sampleService { return &sampleService{Weight: "genWeight", SumOfWeights: "Runs.genEventSumw"} })
}

const maxSamples = 10_000

// sampleService is SampleSvc. It is the source of events of a job with samples, and has a selector for each.
// To the event loop they are one input: the chosen range of each sample, in the order of their names.
type sampleService struct {
	core.Service `doc:"reads samples of simulation and of collisions, and scales each to the luminosity"`

	Luminosity   luminosity               `doc:"that of the collisions, such as 3378/pb or 138/fb"`
	Samples      map[string]sampleOptions `doc:"each by its name; one without a CrossSection is collisions"`
	Weight       string                   `doc:"the column that weighs a simulated event; 1: none"`
	SumOfWeights string                   `doc:"a simulated sample's: TREE.COLUMN in its files, a number, a COLUMN to sum over the events read, or events for the sum of their Weight; a skim brings its own, unless this is a number"`

	Catalog string `provenance:"-" doc:"what athrun submit found in the samples' files, to use in place of each Input"`

	Files          interfaces.IEventSelector `use:"EventSelector/EventSelector" doc:"its properties say how the files are read"`
	ApplicationMgr interfaces.IApplicationMgr

	samples []*sample // in the order of their names
	// handles read the columns of weights, by name.
	handles map[string]*core.OptionalIn[float64]
	// unread are the samples of which Next has yet to deliver events.
	unread []*sample
	// frozenTrees is nil without a Catalog. All samples share it.
	frozenTrees *inputcatalog.FrozenTrees
	directory   directory
}

var (
	_ interfaces.IEventSelector = (*sampleService)(nil)
	_ interfaces.IInputCatalog  = (*sampleService)(nil)
	_ inputcatalog.Surveyor     = (*sampleService)(nil)
	_ inputcatalog.Sampled      = (*sampleService)(nil)
	_ wiring.SampleLister       = (*sampleService)(nil)
)

// Validate finds each sample's files.
func (s *sampleService) Validate() error {
	template, standard := s.Files.(*selector)
	switch {
	case !strings.EqualFold(s.Name(), "SampleSvc"):
		return errors.New("a job has one SampleSvc, under that name")
	case !standard:
		return errors.New("samples are read only by the standard EventSelector, which this job has replaced")
	case len(template.Input) > 0:
		return errors.New("a job with Samples cannot also have --input or EventSelector.Input; give each sample its Input")
	case len(s.Samples) == 0 || len(s.Samples) > maxSamples:
		return fmt.Errorf("it has %d Samples; want 1 to %d, each as NAME: {Input: [FILES], CrossSection: 12.3*pb}", len(s.Samples), maxSamples)
	}
	var catalog *inputcatalog.Catalog
	var errs []error
	if s.Catalog != "" {
		var err error
		catalog, err = inputcatalog.Read(s.Catalog)
		if err != nil {
			return err
		}
		s.frozenTrees = inputcatalog.TreesOf(s.Catalog)
	}
	s.handles = map[string]*core.OptionalIn[float64]{}
	for _, name := range slices.Sorted(maps.Keys(s.Samples)) {
		sample, err := s.newSample(name, template, catalog)
		if err != nil {
			errs = append(errs, fmt.Errorf("%s in Samples: %w", name, err))
			continue
		}
		s.samples = append(s.samples, sample)
	}
	return cmp.Or(errors.Join(errs...), s.checkProcesses())
}

func (s *sampleService) checkProcesses() error {
	nominal := map[string]*sample{}
	for _, sample := range s.samples {
		if sample.Variation == "" {
			nominal[sample.Process] = sample
		}
	}
	for _, sample := range s.samples {
		other := nominal[sample.Process]
		switch {
		case sample.Simulated && s.Luminosity == 0:
			return fmt.Errorf("%s in Samples has a CrossSection, so the job needs a Luminosity, such as 3378/pb", sample.Name)
		case other == nil:
			return fmt.Errorf("%s in Samples is a variation of the process %s, which has no nominal sample; set its Process", sample.Name, sample.Process)
		case other.Simulated != sample.Simulated:
			return fmt.Errorf("of the Samples %s and %s only one has a CrossSection, but both are of the process %s", sample.Name, other.Name, sample.Process)
		}
	}
	return nil
}

// handle returns the one that reads a column of weights.
func (s *sampleService) handle(column string) *core.OptionalIn[float64] {
	if s.handles[column] == nil {
		s.handles[column] = new(core.OptionalIn[float64])
		s.handles[column].SetKey(column)
		s.Use(s.handles[column])
	}
	return s.handles[column]
}

// ListSamples implements wiring.SampleLister.
func (s *sampleService) ListSamples() (samples []interfaces.Sample, luminosity float64) {
	for _, sample := range s.samples {
		samples = append(samples, sample.Sample)
	}
	return samples, float64(s.Luminosity)
}

// Initialize makes the samples ready for Open.
func (s *sampleService) Initialize() error {
	for i, sample := range s.samples {
		sample.state = wiring.AnalysisOf(s.ApplicationMgr).Samples[i]
		if err := sample.files.Initialize(); err != nil {
			return err
		}
	}
	return nil
}

// Open implements interfaces.IEventSelector. It checks every sample, and reads one at a time.
func (s *sampleService) Open(request interfaces.InputRequest) (entries int64, err error) {
	skip, most := s.ApplicationMgr.(wiring.RangeKeeper).RangeOfEachSample()
	for _, sample := range s.samples {
		if err := sample.open(request.Columns, skip, most, entries); err != nil {
			return 0, fmt.Errorf("the sample %s: %w", sample.Name, err)
		}
		// What the request leaves of the sample's range.
		from := min(max(request.Skip-entries, 0), sample.count)
		sample.skip, sample.most = sample.first+from, sample.count-from
		if request.Max >= 0 {
			sample.most = min(sample.most, max(request.Max-max(entries-request.Skip, 0), 0))
		}
		if sample.most > 0 {
			s.unread = append(s.unread, sample)
		}
		entries += sample.count
	}
	s.warnOfSharedFiles()
	s.Log(nil).Info().Msgf("Input: %d entries in %d sample(s)", entries, len(s.samples))
	s.startReading()
	return entries, nil
}

func (s *sampleService) warnOfSharedFiles() {
	owners := map[string]*sample{}
	for _, sample := range s.samples {
		for _, f := range sample.files.files {
			other := owners[f.Fingerprint]
			if other != nil && other != sample && other.Process == sample.Process && other.Variation == sample.Variation && f.Entries > 0 {
				s.Log(nil).Warn().Msgf("%s is in the samples %s and %s, so its events count twice in the process %s", f.Name, other.Name, sample.Name, sample.Process)
				return
			}
			owners[f.Fingerprint] = sample
		}
	}
}

func (s *sampleService) startReading() {
	if len(s.unread) > 0 {
		sample := s.unread[0]
		sample.files.startReading(sample.products, sample.skip, sample.most)
	}
}

// Next implements interfaces.IEventSelector.
func (s *sampleService) Next(ctx context.Context) (interfaces.IEventBlock, error) {
	for len(s.unread) > 0 {
		block, err := s.unread[0].files.Next(ctx)
		if err != io.EOF { //nolint:errorlint // a wrapped one is a truncated file
			return block, err
		}
		s.unread = s.unread[1:]
		s.startReading()
	}
	return nil, io.EOF
}

// InputFiles implements interfaces.IInputCatalog.
func (s *sampleService) InputFiles() (all []interfaces.InputFile, err error) {
	for _, sample := range s.samples {
		files, err := sample.files.InputFiles()
		if err != nil {
			return nil, fmt.Errorf("the sample %s: %w", sample.Name, err)
		}
		all = append(all, files...)
	}
	return all, nil
}

// InputColumns implements interfaces.IInputCatalog, for the first sample.
func (s *sampleService) InputColumns() ([]interfaces.Column, error) {
	return s.samples[0].files.InputColumns()
}

// SampleColumns implements inputcatalog.Sampled.
func (s *sampleService) SampleColumns() (all [][]columnar.Column, err error) {
	for _, sample := range s.samples {
		columns, err := sample.files.StoredColumns()
		if err != nil {
			return nil, fmt.Errorf("the sample %s: %w", sample.Name, err)
		}
		all = append(all, columns)
	}
	return all, nil
}

// Entries implements inputcatalog.Sampled.
func (s *sampleService) Entries() (entries int64) {
	for _, sample := range s.samples {
		entries += sample.count
	}
	return entries
}

// Survey implements inputcatalog.Surveyor. The input must be open.
func (s *sampleService) Survey() (*inputcatalog.Catalog, error) {
	all := new(inputcatalog.Catalog)
	for _, sample := range s.samples {
		catalog, err := sample.files.Survey()
		if err != nil {
			return nil, fmt.Errorf("the sample %s: %w", sample.Name, err)
		}
		all.Trees = append(all.Trees, catalog.Trees...)
		all.Skipped = append(all.Skipped, sample.skipped()...)
		start := -sample.first // of the file, within the sample's range
		for _, f := range catalog.Files {
			f.Sample, f.SumOfWeights = sample.Name, sample.sums[f.Fingerprint]
			f.Unread = f.Entries - max(0, min(start+f.Entries, sample.count)-max(start, 0))
			all.Files = append(all.Files, f)
			start += f.Entries
		}
		for _, c := range catalog.Columns {
			c.Sample = sample.Name
			all.Columns = append(all.Columns, c)
		}
	}
	return all, nil
}

// Report implements interfaces.IReporter.
func (s *sampleService) Report(summary *interfaces.Summary) {
	for _, sample := range s.samples {
		summary.SkippedFiles = append(summary.SkippedFiles, sample.skipped()...)
	}
}

// Stop says how each sample is scaled, unless this run is only a part of the job.
func (s *sampleService) Stop() error {
	read := s.ApplicationMgr.Counts().Events.Read
	if s.ApplicationMgr.Err() != nil || read < s.Entries() {
		return nil
	}
	flow := wiring.AnalysisOf(s.ApplicationMgr).CutFlow
	summaries := flow.Samples()
	for _, sample := range s.samples {
		summary := summaries[sample.Name]
		switch {
		case flow.AllMasked(sample.state):
			s.Log(nil).Warn().Msgf("None of the %d processed event(s) of %s is in its Mask %s; is that for other runs?", summary.Processed, sample.Name, s.Samples[sample.Name].Mask)
		case !sample.Simulated && summary.SkippedFiles > 0:
			s.Log(nil).Warn().Msgf("%d file(s) of the collisions in %s were skipped, but simulation is scaled to the whole luminosity", summary.SkippedFiles, sample.Name)
		case analysis.IsPartial(summary):
			s.Log(nil).Warn().Msgf("Only %d of the %d collisions in %s were processed, but simulation is scaled to the whole luminosity", summary.Processed, summary.Entries, sample.Name)
		case sample.Simulated && summary.Scale <= 0:
			s.Log(nil).Warn().Msgf("The %d processed event(s) of %s have the sum of weights %v, so its scale is %v", summary.Processed, sample.Name, summary.SumOfWeights, summary.Scale)
		case sample.Simulated:
			s.Log(nil).Info().Msgf("%s: %d of %d event(s), sum of weights %.8g, scaled by %.6g", sample.Name, summary.Processed, summary.Entries, summary.SumOfWeights, summary.Scale)
		}
	}
	return nil
}

// Finalize closes the files.
func (s *sampleService) Finalize() (err error) {
	for _, sample := range s.samples {
		err = errors.Join(err, sample.files.Finalize())
	}
	return err
}
