package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/data/inputcatalog"
	"github.com/athrun/athrun/internal/job/appmgr"
	"github.com/athrun/athrun/internal/job/joboptions"
	"github.com/athrun/athrun/internal/jobfiles"
	"github.com/athrun/athrun/internal/version"
	"github.com/athrun/athrun/internal/wiring"
)

const maxShards = 100_000

// plan is what decides the shards' results. The shards of equal plans can be exchanged.
type plan struct {
	Format int `json:"format"`
	// The job has Events entries from First on.
	First  int64 `json:"first"`
	Events int64 `json:"events"`
	Shards int   `json:"shards"`
	// These are digests: of the options that provenance records, of the files' contents, and of athrun.
	Options string `json:"options"`
	Input   string `json:"input"`
	Binary  string `json:"binary"`
	// Selector names the component that takes the catalog of the input, if there is one.
	Selector string `json:"selector,omitempty"`
	// Stamp is that of the binary. The first release left it out.
	version.Stamp
	// ID is set once another binary has carried the job on: it is the id that the records have.
	ID string `json:"id,omitempty"`
}

func digest(text string) string { return fmt.Sprintf("%016x", xxhash.Sum64String(text)) }

func (p plan) id() string {
	return cmp.Or(p.ID, digest(fmt.Sprintln(p.First, p.Events, p.Shards, p.Options, p.Input, p.Binary)))
}

// entries gives a shard's range, without its end. No two shards differ by more than one entry.
func (p plan) entries(shard int) (first, end int64) {
	each, spare := p.Events/int64(p.Shards), p.Events%int64(p.Shards)
	start := func(i int64) int64 { return p.First + i*each + min(i, spare) }
	return start(int64(shard)), start(int64(shard) + 1)
}

// differenceFrom says what has changed since then, apart from the binary, or is empty.
func (p plan) differenceFrom(then plan) string {
	switch {
	case p.Options != then.Options:
		return "other options"
	case p.Input != then.Input || p.First != then.First || p.Events != then.Events:
		return "other input"
	case p.Shards != then.Shards:
		return fmt.Sprintf("--shards %d", then.Shards)
	}
	return ""
}

func fileDigest(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := xxhash.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("%016x", hash.Sum64()), err
}

// ownBinary returns the path and digest of the running program.
func ownBinary() (path, sum string, err error) {
	if path, err = os.Executable(); err == nil {
		sum, err = fileDigest(path)
	}
	return path, sum, err
}

// draft is a job that has been checked and divided, and of which nothing has been written.
type draft struct {
	plan
	dir, workDir, binary string
	options              []byte
	catalog              *inputcatalog.Catalog // nil if the job reads no files
	dependencies         []string              // the other files that components have declared
	threads              int                   // 0 unless the job names a number
	device               string
	unsampledInput       string // Input as the first release took it
	allowModuleChange    bool
}

// newDraft starts the job without processing an event, which shows its faults and the size of its
// input. It uses up options.
func newDraft(ctx context.Context, options *joboptions.Options, r Request) (d *draft, err error) {
	shards := r.Shards
	if shards < 1 || shards > maxShards {
		return nil, fmt.Errorf("--shards is %d; want 1 to %d", shards, maxShards)
	}
	d = &draft{plan: plan{Format: format, Stamp: version.Own()}, dir: "."}
	// The rehearsal overrides some options, so a fault in those would not show in it.
	if _, err := appmgr.Configure(options, io.Discard); err != nil {
		return nil, err
	}
	var shard, merge []string
	get(options, "OutputSvc", "Shard", &shard)
	get(options, "OutputSvc", "Merge", &merge)
	if len(shard)+len(merge) > 0 {
		return nil, errors.New("a job that is submitted cannot set OutputSvc.Shard or OutputSvc.Merge; --skip-events and --evt-max choose its events")
	}
	get(options, "ApplicationMgr", "OutputDir", &d.dir)
	get(options, "ApplicationMgr", "Device", &d.device)
	get(options, "AvalancheSchedulerSvc", "ThreadPoolSize", &d.threads)
	get(options, "OutputSvc", "AllowModuleChange", &d.allowModuleChange)
	if d.options, err = options.MarshalJSON(); err != nil {
		return nil, err
	}
	if d.workDir, err = os.Getwd(); err != nil {
		return nil, err
	}
	if d.binary, d.Binary, err = ownBinary(); err != nil {
		return nil, err
	}
	files, err := d.rehearse(ctx, options, r.Warnings)
	if err != nil {
		return nil, err
	}
	files.Reads(jobfiles.Input, r.Transfer...)
	files.Reserve(filepath.Join(d.dir, folderName))
	files.AddReports(r.Reports...)
	if err := files.Check(d.dir); err != nil { // where the merge will write
		return nil, err
	}
	d.Shards = int(max(1, min(int64(shards), d.Events)))
	return d, context.Cause(ctx)
}

// rehearse measures the job, and returns the files that it has declared.
func (d *draft) rehearse(ctx context.Context, options *joboptions.Options, log io.Writer) (*jobfiles.Registry, error) {
	scratch, err := os.MkdirTemp("", "athrun-submit-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	withoutEvents(options, scratch)
	put(options, "MessageSvc", "OutputLevel", "warning")
	put(options, "OutputSvc", "Shard", []int64{}) // refuses an OutputSvc that knows no shards
	job, err := appmgr.Configure(options, log)
	if err != nil {
		return nil, err
	}
	return jobfiles.Of(job.Manager()), job.Rehearse(ctx, d.measure)
}

func (d *draft) measure(mgr interfaces.IApplicationMgr, services []interfaces.IComponent) error {
	d.First, d.Events = mgr.Settings().SkipEvents, -1
	var input, unsampled strings.Builder
	for _, service := range services {
		if loop, ok := service.(wiring.EventForecaster); ok {
			d.Events = loop.ExpectedEvents()
		}
		if source, ok := service.(interfaces.IInputCatalog); ok {
			files, err := source.InputFiles()
			if err != nil {
				return err
			}
			for _, file := range files {
				fmt.Fprintln(&input, file.Entries, file.Fingerprint)
				fmt.Fprintln(&unsampled, file.Entries, inputcatalog.WithoutSample(file.Fingerprint))
			}
		}
		if output, ok := service.(wiring.DependencyLister); ok {
			d.dependencies = slices.Compact(slices.Sorted(slices.Values(output.Dependencies())))
		}
		if surveyor, ok := service.(inputcatalog.Surveyor); ok && d.catalog == nil {
			var err error
			if d.catalog, err = surveyor.Survey(); err != nil {
				return err
			} else if d.catalog != nil {
				d.Selector = service.Name()
			}
		}
	}
	for _, path := range d.dependencies {
		sum, err := fileDigest(path)
		if err != nil {
			return err
		}
		fmt.Fprintln(&input, sum)
		fmt.Fprintln(&unsampled, sum)
	}
	if d.Events < 0 {
		return errors.New("the job's source cannot tell how many events it has, so they cannot be divided; give --evt-max")
	}
	options, err := mgr.Options()
	d.Options, d.Input = digest(string(options)), digest(input.String())
	d.unsampledInput = digest(unsampled.String())
	return err
}

// withoutEvents fits a job to a run on the submitting machine that processes nothing.
func withoutEvents(options *joboptions.Options, outputDir string) {
	put(options, "ApplicationMgr", "OutputDir", outputDir)
	put(options, "ApplicationMgr", "Device", "cpu")
	put(options, "ApplicationMgr", "CompareDevices", false)
	put(options, "OutputSvc", "Resume", false)
}

func put[T string | bool | []int64 | []string](options *joboptions.Options, component, property string, value T) {
	v, _ := joboptions.ValueOf(value, joboptions.Origin{File: "athrun submit"}) // it takes all of these types
	options.Put(component, property, v)
}

// get reads a property of a job that has been checked, if it is set.
func get[T any](options *joboptions.Options, component, property string, into *T) {
	if v, set := options.Get(component, property); set {
		_ = v.Decode(reflect.ValueOf(into).Elem())
	}
}

// frozenOptions loads options that were frozen, with the input that a catalog lists.
func (f *Folder) frozenOptions(path, catalog string) (*joboptions.Options, error) {
	options := joboptions.New()
	if err := options.LoadFile(path); err != nil {
		return nil, err
	}
	if f.plan.Selector != "" {
		put(options, f.plan.Selector, inputcatalog.Property, catalog)
	}
	return options, nil
}
