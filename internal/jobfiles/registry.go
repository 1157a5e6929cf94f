package jobfiles

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Role says, in a message, what a file that is read is to the job.
type Role string

// The roles.
const (
	JobFile Role = "a job file"
	Input   Role = "an input of the job"
)

// Registry lists a job's files. Its zero value is empty. It is used by one goroutine at a time.
type Registry struct {
	sources []source
	folders []string // from Reserve
	outputs []*Output
	reports []*Report
	claims  []*os.File // the locks on the outputs, one for each of their folders
}

type source struct {
	role Role
	path string
}

// Keeper is the application manager, which has the job's registry.
type Keeper interface{ Files() *Registry }

// Of returns the registry of a job's ApplicationMgr.
func Of[Manager any](manager Manager) *Registry { return any(manager).(Keeper).Files() }

// Reads declares files that nothing may replace. A name that is no local file, such as a URL, is passed over.
func (r *Registry) Reads(role Role, paths ...string) {
	for _, path := range paths {
		r.sources = append(r.sources, source{role, path})
	}
}

// Reserve declares a folder of athrun's own, such as a checkpoint's, in which no report may lie.
func (r *Registry) Reserve(folder string) { r.folders = append(r.folders, folder) }

// AddOutput declares a result.
func (r *Registry) AddOutput(o *Output) { r.outputs = append(r.outputs, o) }

// AddReports declares those of some reports that are wanted.
func (r *Registry) AddReports(reports ...*Report) {
	for _, report := range reports {
		if report.Wanted() {
			r.reports = append(r.reports, report)
		}
	}
}

// WritesAny reports whether there is an output or a report, without which no file is at risk.
func (r *Registry) WritesAny() bool { return len(r.outputs)+len(r.reports) > 0 }

// Check refuses what the declared files would do to each other, given the output folder. It changes
// nothing on the disk. A report that is at fault will never be written.
func (r *Registry) Check(outputDir string) error {
	if !r.WritesAny() {
		return nil
	}
	taken := r.protect()
	var errs []error
	for _, o := range r.outputs {
		err := o.locate(outputDir)
		if err == nil {
			err = taken.add(&o.destination, false)
		}
		errs = append(errs, o.blame(err))
	}
	for _, report := range r.reports {
		if report.refusal == nil && !report.stream {
			report.refusal = report.blame(taken.add(&report.destination, true))
		}
		errs = append(errs, report.refusal)
	}
	return errors.Join(errs...)
}

// Claim is Check, after which it makes the files' folders and keeps other jobs from writing the
// files: the outputs until Release, and each report until it is written.
func (r *Registry) Claim(outputDir string) error {
	if err := r.Check(outputDir); err != nil {
		return err
	}
	destinations := make([]*destination, len(r.outputs))
	for i, o := range r.outputs {
		destinations[i] = &o.destination
	}
	var err error
	r.claims, err = claim(destinations)
	if err != nil {
		return err
	}
	if err := Begin(r.reports...); err != nil {
		return err
	}
	for _, o := range r.outputs {
		o.claimed = true
	}
	return nil
}

// Release lets other jobs write the outputs.
func (r *Registry) Release() {
	release(r.claims)
	r.claims = nil
}

// occupancy is what is in the way of one more file to write.
type occupancy struct {
	read     byIdentity[Role]
	replaced byIdentity[*destination]
	reserved map[string]bool
	// These are by resolved path. parents has a file below each folder.
	written, parents map[string]*destination
}

func (r *Registry) protect() *occupancy {
	taken := &occupancy{
		read: byIdentity[Role]{}, replaced: byIdentity[*destination]{}, reserved: map[string]bool{},
		written: map[string]*destination{}, parents: map[string]*destination{},
	}
	for _, s := range r.sources {
		if info, err := os.Stat(s.path); err == nil {
			taken.read.put(info, s.role)
		}
	}
	for _, folder := range r.folders {
		if resolved, err := resolve(folder); err == nil {
			taken.reserved[resolved] = true
		}
	}
	return taken
}

// add takes a file's place, or says what is in the way. Outputs may be hard links of each other, since
// replacing one parts them; a report is written in place.
func (taken *occupancy) add(d *destination, isReport bool) error {
	if role, ok := taken.read.get(d.existing); ok {
		return fmt.Errorf("it is also %s; choose another name", role)
	}
	other := taken.written[d.target]
	if other == nil && isReport {
		other, _ = taken.replaced.get(d.existing)
	}
	if other != nil {
		return fmt.Errorf("%s writes it too; give each its own file", other.owner)
	}
	if below := taken.parents[d.target]; below != nil {
		return fmt.Errorf("it is the folder of another output, %s", below.path)
	}
	for path := d.target; path != filepath.Dir(path); path = filepath.Dir(path) {
		if above := taken.written[path]; above != nil {
			return fmt.Errorf("its folder is another output, %s", above.path)
		}
		if isReport && taken.reserved[path] {
			return fmt.Errorf("athrun keeps its own files in %s; choose another name", path)
		}
	}
	for path := d.target; path != filepath.Dir(path); path = filepath.Dir(path) {
		taken.parents[filepath.Dir(path)] = d
	}
	taken.written[d.target] = d
	taken.replaced.put(d.existing, d)
	return nil
}
