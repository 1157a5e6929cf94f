package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/athrun/athrun/internal/joboptions"
)

// reportFile is a file about a run that a flag, or its ATHRUN_ variable, asks for.
type reportFile struct {
	flag, path string
	file       *os.File // nil unless it has been created
	err        error    // the first in writing it
}

func (f *reportFile) bind(flags *pflag.FlagSet, name, usage string) {
	f.flag = "--" + name
	flags.StringVar(&f.path, name, os.Getenv("ATHRUN_"+strings.ToUpper(name)), usage)
}

func (f *reportFile) create() (err error) {
	if f.path == "" {
		return nil
	}
	if err = os.MkdirAll(filepath.Dir(f.path), 0o777); err == nil {
		f.file, err = os.Create(f.path)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", f.flag, err)
	}
	return nil
}

// Write keeps its error for close, since the profiler drops it.
func (f *reportFile) Write(data []byte) (int, error) {
	n, err := f.file.Write(data)
	f.fail(err)
	return n, err
}

func (f *reportFile) fail(err error) {
	if f.err == nil && err != nil {
		f.err = fmt.Errorf("%s: %w", f.flag, err)
	}
}

func (f *reportFile) close() error {
	if f.file != nil {
		f.fail(f.file.Close())
	}
	return f.err
}

// checkReportFiles keeps the reports off each other, and off the files that the options came from.
func checkReportFiles(reports []*reportFile, jobFiles []string, options *joboptions.Options) (err error) {
	reports = slices.DeleteFunc(slices.Clone(reports), func(f *reportFile) bool { return f.path == "" })
	if len(reports) == 0 {
		return nil
	}
	jobFiles = slices.Clone(jobFiles)
	for _, c := range options.Components() {
		for _, s := range c.Settings {
			jobFiles = append(jobFiles, s.Value.Origin().File)
		}
	}
	jobFiles = slices.Compact(jobFiles)
	for i, f := range reports {
		err = errors.Join(err, checkReportPath(f.flag, f.path, jobFiles))
		for _, other := range reports[:i] {
			if sameRegularFile(f.path, other.path) {
				err = errors.Join(err, fmt.Errorf("%s and %s both name %s; give each its own file", other.flag, f.flag, f.path))
			}
		}
	}
	return err
}

// checkReportPath keeps a report from overwriting a job file or event data. Reports are opened before
// the job's inputs and outputs are known, so those are recognised by their endings. So is a job file
// that became the flag's value because its own was left out.
func checkReportPath(flag, path string, jobFiles []string) error {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".root", ".parquet", ".csv":
		return fmt.Errorf("%s %s has the name of event data, which it could overwrite; choose another", flag, path)
	case ".yaml", ".yml", ".toml", ".opts":
		return fmt.Errorf("%s %s has the name of a job file, which it could overwrite; choose another", flag, path)
	}
	for _, file := range jobFiles {
		if _, err := os.Stat(file); err == nil && sameRegularFile(path, file) {
			return fmt.Errorf("%s %s is also a job file; choose another name", flag, path)
		}
	}
	return nil
}

// sameRegularFile also compares files that do not exist yet.
func sameRegularFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil && errB == nil {
		return infoA.Mode().IsRegular() && os.SameFile(infoA, infoB)
	}
	a, errA = filepath.Abs(a)
	b, errB = filepath.Abs(b)
	return errA == nil && errB == nil && a == b
}
