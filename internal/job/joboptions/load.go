package joboptions

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/athrun/athrun/internal/jobfiles"
	"github.com/athrun/athrun/internal/suggest"
)

// LoadFile merges a job file, and the files it includes, on top of the options. The name's
// ending picks the format. It reports every error it finds, and applies the settings that have none.
// Where there is no such file, path may be the name of a shipped job.
func (o *Options) LoadFile(path string) error {
	if file, ok := ShippedFile(path); ok {
		return o.load(source{shipped, file})
	}
	return o.load(source{name: path})
}

// LoadFS is LoadFile for a file in fsys, where its includes are looked for too.
func (o *Options) LoadFS(fsys fs.FS, path string) error { return o.load(source{fsys, path}) }

func (o *Options) load(file source) error {
	l := loader{options: o}
	l.loadFile(file, nil)
	for _, err := range l.errs.list {
		o.partial = o.partial || !errors.Is(err, errDuplicate) && !errors.Is(err, errCycle)
	}
	return l.errs.err()
}

// source is a file in fsys, or in the operating system's files if that is nil.
type source struct {
	fsys fs.FS
	name string
}

func (s source) open() (fs.File, error) {
	if s.fsys != nil {
		return s.fsys.Open(s.name)
	}
	return os.Open(s.name)
}

func (s source) exists() bool {
	var err error
	if s.fsys != nil {
		_, err = fs.Stat(s.fsys, s.name)
	} else {
		_, err = os.Stat(s.name)
	}
	return err == nil
}

// identity is the same for every name of one file.
func (s source) identity() string {
	if s.fsys != nil {
		return "fs:" + path.Clean(s.name)
	}
	name := s.name
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		name = resolved
	}
	if absolute, err := filepath.Abs(name); err == nil {
		name = absolute
	}
	return name
}

// suggestion offers a file of a like name in the same folder.
func (s source) suggestion() string {
	var entries []fs.DirEntry
	if s.fsys != nil {
		entries, _ = fs.ReadDir(s.fsys, path.Dir(s.name))
	} else {
		entries, _ = os.ReadDir(filepath.Dir(s.name))
	}
	var names []string
	for _, e := range entries {
		if IsJobFile(e.Name()) {
			names = append(names, e.Name())
		}
	}
	if hint := suggest.Nearest(filepath.Base(s.name), names); hint != "" || s.fsys != nil {
		return hint
	}
	if shipped == nil && filepath.Ext(s.name) == "" {
		return ", and " + NoneShipped
	}
	names = nil
	for _, job := range ShippedJobs() {
		names = append(names, job.Name)
	}
	if stem := stemOf(filepath.Base(s.name)); slices.Contains(names, stem) {
		return fmt.Sprintf("; did you mean the shipped job %q?", stem)
	}
	return suggest.Nearest(s.name, names)
}

// A statement is one step of a job file. Files are parsed whole, then run in order.
type statement interface{ run(l *loader) }

// mention names a component, with or without setting anything.
type mention struct {
	component string
	at        Origin
}

type include struct {
	file string
	at   Origin
}

func (m mention) run(l *loader)    { l.options.mention(m.component, m.at) }
func (a assignment) run(l *loader) { l.errs.add(l.options.assign(a, true)) }
func (i include) run(l *loader)    { l.loadFile(l.find(i.file), &i.at) }

// loader runs the statements of one job file and those it includes.
type loader struct {
	options *Options
	open    []source // the chain of includes, outermost first
	errs    problems
}

func (l *loader) runAll(statements []statement) {
	for _, s := range statements {
		if l.options.spent.exceeded() != nil && len(l.errs.list) > 0 {
			return // said once already
		}
		s.run(l)
	}
}

// find looks for a file beside the one being read, then along JOBOPTSEARCHPATH, then among the
// shipped jobs.
func (l *loader) find(name string) source {
	name = expandVariables(name)
	if filepath.IsAbs(name) {
		return source{name: name}
	}
	beside := l.open[len(l.open)-1]
	beside.name = filepath.Join(filepath.Dir(beside.name), name)
	if !beside.exists() {
		for dir := range strings.FieldsFuncSeq(os.Getenv("JOBOPTSEARCHPATH"), func(r rune) bool { return r == ':' || r == ',' }) {
			if file := (source{name: filepath.Join(dir, name)}); file.exists() {
				return file
			}
		}
		if file, ok := shippedByName(name); ok {
			return source{shipped, file}
		}
	}
	return beside
}

// loadFile runs a file. includedAt is nil for one that the user named.
func (l *loader) loadFile(file source, includedAt *Origin) {
	identity := file.identity()
	cycle := slices.IndexFunc(l.open, func(s source) bool { return s.identity() == identity })
	var raw []byte
	var err error
	switch {
	case cycle >= 0:
		var chain []string
		for _, s := range l.open[cycle:] {
			chain = append(chain, s.name)
		}
		err = fmt.Errorf("%w: %s -> %s; remove one of these includes", errCycle, strings.Join(chain, " -> "), file.name)
	case includedAt != nil && l.options.read[identity]:
		return
	case len(l.open) > maxDepth:
		err = fmt.Errorf("includes are %w", errTooDeep)
	case len(l.options.read) >= maxFiles:
		err = fmt.Errorf("a job may read at most %d option files", maxFiles)
	case !IsJobFile(file.name) && file.exists():
		err = fmt.Errorf("%s is not a job file: its name must end in .yaml, .yml, .json, .toml or .opts%s", file.name, dataFileHint(file.name))
	default:
		raw, err = l.readFile(file)
	}
	if err != nil {
		if includedAt != nil {
			err = includedAt.errorf("%w", err)
		}
		l.errs.add(err)
		return
	}
	l.options.read[identity] = true
	if file.fsys == nil {
		l.options.paths = append(l.options.paths, identity)
	}
	l.open = append(l.open, file)
	l.runAll(parseFile(file.name, raw, &l.errs))
	l.open = l.open[:len(l.open)-1]
}

func (l *loader) readFile(file source) ([]byte, error) {
	raw, err := readAtMost(file, maxBytes-l.options.fileBytes)
	l.options.fileBytes = min(maxBytes, l.options.fileBytes+len(raw))
	if err == nil {
		return raw, nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	hint := ""
	if errors.Is(err, fs.ErrNotExist) {
		hint = file.suggestion()
	}
	return nil, fmt.Errorf("cannot read %s: %w%s", file.name, err, hint)
}

func readAtMost(file source, limit int) ([]byte, error) {
	f, err := file.open()
	if err != nil {
		return nil, err
	}
	defer f.Close()
	raw, err := io.ReadAll(io.LimitReader(f, int64(limit)+1))
	if len(raw) > limit {
		err = errTooLarge
	}
	return raw, err
}

// dataFileHint is for a data file among the job files, where a shell puts all but the first match of --input *.root.
func dataFileHint(name string) string {
	if jobfiles.IsNamedLikeData(name) {
		return "; give each data file an --input of its own, or put the glob in quotes"
	}
	return ""
}
