package jobfiles

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Report is a file about a run, such as its summary. It is written in place, so it may be a pipe or
// a device. A nil Report is one that is not wanted.
type Report struct {
	destination
	format Format
	// stream marks a pipe, a device or the process's own output, which have nothing to lose.
	stream  bool
	refusal error // why it must not be written
	begun   bool
	claims  []*os.File
}

// Format describes a kind of report.
type Format struct {
	// Openings are the ways in which such a report begins, by which an earlier one is told from a
	// file of the user's. There are none if there is no telling.
	Openings []string
	// Unfinished is what the file holds while the job runs.
	Unfinished []byte
}

// NewReport describes the report that a flag asks for, or returns nil if the path is empty.
func NewReport(flag, path string, format Format) *Report {
	if path == "" {
		return nil
	}
	r := &Report{destination: destination{owner: flag, path: path}, format: format, stream: isStream(path)}
	if r.stream {
		r.target = path
		return r
	}
	r.refusal = r.blame(errors.Join(checkEnding(path), r.find()))
	return r
}

func isStream(path string) bool {
	info, err := os.Stat(path)
	if err != nil || info.IsDir() {
		return false
	}
	return !info.Mode().IsRegular() || path == "/dev/stdout" || path == "/dev/stderr" || filepath.Dir(path) == "/dev/fd"
}

// IsNamedLikeData reports whether a file has the usual ending of a format of event data. The table of formats
// lies above this package, and a test there keeps the two alike.
func IsNamedLikeData(path string) bool {
	return slices.Contains([]string{".root", ".parquet", ".csv"}, strings.ToLower(filepath.Ext(path)))
}

// checkEnding catches a job file or an input that became the flag's value because its own was left out.
func checkEnding(path string) error {
	if IsNamedLikeData(path) {
		return errors.New("it has the name of event data; choose another")
	}
	if slices.Contains([]string{".yaml", ".yml", ".toml", ".opts"}, strings.ToLower(filepath.Ext(path))) {
		return errors.New("it has the name of a job file; choose another")
	}
	return nil
}

// Wanted reports whether the flag was given.
func (r *Report) Wanted() bool { return r != nil }

// Begin claims the files of reports that have passed the Check of a complete registry, and replaces
// what they hold, so that a job that is killed does not leave an earlier job's.
func Begin(reports ...*Report) error {
	var claimed []*Report
	for _, r := range reports {
		if !r.Wanted() || r.begun || r.stream {
			continue
		}
		if err := r.claim(); err != nil {
			return err
		}
		claimed = append(claimed, r)
	}
	for _, r := range claimed {
		r.refusal = r.blame(os.WriteFile(r.target, r.format.Unfinished, 0o666))
		if r.refusal != nil {
			return r.refusal
		}
		r.begun = true
	}
	return nil
}

func (r *Report) claim() error {
	// A folder that takes no claim may still hold a file that can be written.
	closed := r.existing != nil && checkFolder(filepath.Dir(r.target)) != nil
	if r.refusal == nil && r.claims == nil && !closed {
		r.claims, r.refusal = claim([]*destination{&r.destination})
	}
	return r.refusal
}

// Write writes the report and gives up its file. It passes over a report for which the job was refused.
//
// A job that ended before the report had begun never declared all its files, and the report's may be
// one of them. Then it replaces only an earlier report of its kind.
func (r *Report) Write(write func(io.Writer) error) error {
	if !r.Wanted() {
		return nil
	}
	defer func() { release(r.claims) }()
	if r.refusal != nil {
		return nil
	}
	if !r.begun && !r.stream {
		if !r.isExpendable() {
			return r.blame(errors.New("the job ended before it knew whether that is one of its inputs"))
		}
		if err := r.claim(); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(r.target, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
	if err != nil {
		return r.blame(err)
	}
	return r.blame(errors.Join(write(file), file.Close()))
}

// isExpendable reports whether the file is absent, empty, or an earlier report.
func (r *Report) isExpendable() bool {
	if r.existing == nil || r.existing.Size() == 0 {
		return true
	}
	file, err := os.Open(r.target)
	if err != nil {
		return false
	}
	defer file.Close()
	const longestOpening = 256
	start, _ := io.ReadAll(io.LimitReader(file, longestOpening)) // what cannot be read matches nothing
	return slices.ContainsFunc(r.format.Openings, func(opening string) bool { return strings.HasPrefix(string(start), opening) })
}
