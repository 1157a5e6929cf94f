package inputsvc

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/formats"
	"github.com/athrun/athrun/internal/data/inputcatalog"
	"github.com/athrun/athrun/internal/data/storage"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/headroom"
)

type openFile struct {
	columnar.Table
	file        *formats.File
	fingerprint string
}

// close has no error to give, since nothing was written.
func (f *openFile) close() { _ = f.file.Close() }

// open opens file i. The caller closes it.
func (s *selector) open(i int) (*openFile, error) {
	if i == 0 {
		if f := s.first.Swap(nil); f != nil {
			return f, nil
		}
	}
	return s.openAfresh(i)
}

// treeOf gives the tree that the job asks for in a file, or "".
func (s *selector) treeOf(from source) string { return cmp.Or(from.tree, s.Tree) }

// openAfresh is open without the file that is kept. One that has been surveyed must be as it was.
func (s *selector) openAfresh(i int) (*openFile, error) {
	from := s.sources[i]
	if from.absent != nil {
		return nil, from.absent
	}
	file, err := formats.Open(s.ctx, from.name, s.storageOptions())
	if err != nil {
		return nil, err
	}
	f, remote := &openFile{file: file}, storage.IsRemote(from.name)
	f.Table, err = file.Table(s.treeOf(from))
	if err == nil {
		f.fingerprint, err = inputcatalog.Fingerprint(f.Fingerprint(), file, file.Size(), remote)
	}
	for _, friend := range file.Friends() {
		if err == nil {
			f.fingerprint, err = inputcatalog.WithFriend(f.fingerprint, friend, friend.Size(), remote)
		}
	}
	if err == nil && s.files != nil && !inputcatalog.SameContents(f.fingerprint, s.files[i].Fingerprint) {
		err = errors.New("the file changed after the job had started")
	}
	if err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

// fileError names a file that could not be opened, and what was wanted of it.
func fileError(name string, products []*product, err error) error {
	const most = 8
	var keys []string
	for _, p := range products[:min(len(products), most)] {
		keys = append(keys, p.describe())
	}
	if len(products) > most {
		keys = append(keys, "...")
	}
	if len(keys) > 0 {
		return fmt.Errorf("%s: %w (wanted for %s)", storage.Redact(name), err, strings.Join(keys, ", "))
	}
	return fmt.Errorf("%s: %w", storage.Redact(name), err)
}

// A finding is what the survey learns of one file.
type finding struct {
	interfaces.InputFile
	// schema is the same for tables that can give the same products, and names for those with the same column names.
	schema, names uint64
	// tree is the name of the events' tree if athrun chose it, and others has those of the file's other trees.
	tree   string
	others []string
}

// survey opens every file to learn its size and identity. Only a line about each is kept.
func (s *selector) survey(products []*product) error {
	if s.files != nil {
		return nil
	}
	found, all := make([]finding, len(s.sources)), make([]int, len(s.sources))
	for i := range all {
		all[i] = i
	}
	defer headroom.Keep(s.threads())()
	unopened, err := s.visit(all, func(i int, f *openFile) error {
		found[i] = s.examine(s.sources[i], f)
		return s.sample.survey(found[i].Name, f)
	})
	if err = errors.Join(s.skipOrRefuse(unopened, products), err); err != nil {
		return err
	}
	var sources []source
	for i, source := range s.sources {
		if unopened[i] == nil {
			source.others = found[i].others
			found[len(sources)], sources = found[i], append(sources, source)
		}
	}
	found = found[:len(sources)]
	if err := s.checkTrees(found); err != nil {
		return err
	}
	s.sources = sources
	seen := map[uint64]bool{}
	for i, f := range found {
		s.files = append(s.files, f.InputFile)
		if f.Entries > 0 && !seen[f.schema] {
			seen[f.schema], s.specimens = true, append(s.specimens, i)
		}
	}
	return nil
}

func (s *selector) examine(from source, f *openFile) finding {
	found := finding{InputFile: interfaces.InputFile{Name: storage.Redact(from.name), Entries: f.Entries(), Fingerprint: f.fingerprint}}
	if t, ok := f.Table.(columnar.Doubter); ok && t.Doubt() != "" {
		s.Log(nil).Warn().Msgf("%s: %s", found.Name, t.Doubt())
	}
	if f.file.ROOT != nil && f.file.ROOT.Recovered() {
		s.Log(nil).Warn().Msgf("%s was not closed by its writer; reading the %d entries that it had saved", found.Name, f.Entries())
	}
	asked := s.treeOf(from)
	found.tree, found.others = f.file.Trees(asked)
	if asked != "" {
		found.tree = ""
	}
	schema := make([]byte, 0, 4<<10)
	schema = append(schema, f.file.Format...)
	for _, c := range f.Columns() {
		for _, word := range [...]string{c.Name, c.Type.String(), c.Counter} {
			schema = append(append(schema, 0), word...)
		}
		if c.Range != nil {
			schema = fmt.Append(schema, *c.Range)
		}
		found.names += xxhash.Sum64String(c.Name)
	}
	found.schema = xxhash.Sum64(schema)
	return found
}

// bookkeepingTrees are those that experiments store beside their events.
var bookkeepingTrees = []string{"Runs", "LuminosityBlocks", "MetaData", "ParameterSets", "runs", "metadata", "podio_metadata"}

// checkTrees refuses to take for events what is merely a file's only tree, such as Runs. Other trees with different
// names and columns may both have events, so there it only notes the difference.
func (s *selector) checkTrees(files []finding) error {
	var first *finding
	for i, f := range files {
		switch {
		case f.tree == "" || f.Entries == 0:
		case first == nil:
			first = &files[i]
		case f.tree != first.tree && f.names != first.names:
			s.treesDiffer = fmt.Sprintf("the files' trees differ: %s has %s and %s has %s, with other columns; if both hold events, name them as FILE:TREE",
				first.Name, first.tree, f.Name, f.tree)
			beside := slices.Concat(bookkeepingTrees, first.others, f.others)
			if slices.Contains(beside, first.tree) || slices.Contains(beside, f.tree) {
				return errors.New(s.treesDiffer)
			}
		}
	}
	return nil
}

// skipOrRefuse takes, for each source, why it could not be opened, and names all that have a reason.
func (s *selector) skipOrRefuse(unopened []error, products []*product) error {
	var skipped []interfaces.SkippedFile
	var errs []error
	untried := 0
	for i, err := range unopened {
		switch name := s.sources[i].name; {
		case errors.Is(err, errUntried):
			untried++
		case err != nil:
			skipped = append(skipped, interfaces.SkippedFile{Name: storage.Redact(name), Error: err.Error()})
			errs = append(errs, fileError(name, products, err))
			products = nil // once is enough
		}
	}
	switch {
	case untried > 0:
		errs = append(errs, fmt.Errorf("no file could be opened from a server, so %d more were not tried", untried))
	case len(errs) == len(unopened):
	case s.SkipBadFiles:
		s.skipped = skipped
		return nil
	case len(errs) > 0:
		errs = append(errs, fmt.Errorf("%d of the %d input files cannot be opened; --set EventSelector.SkipBadFiles=true goes on without them", len(errs), len(unopened)))
	}
	return errors.Join(errs...)
}

// check makes sure that every file with events has the products.
func (s *selector) check(products []*product) error {
	return s.revisit(s.specimens, func(i int, f *openFile) error {
		p, err := s.newPlan(s.files[i].Name, f.Table, products)
		if err == nil && p.unnumbered != "" {
			s.Log(nil).Warn().Msg(p.unnumbered)
		}
		return err
	})
}

// revisit is visit for files that have been surveyed. Each must open.
func (s *selector) revisit(files []int, use func(i int, f *openFile) error) error {
	errs, err := s.visit(files, use)
	for k, unopened := range errs {
		if unopened != nil {
			errs[k] = fileError(s.files[files[k]].Name, nil, unopened)
		}
	}
	return errors.Join(append(errs, err)...)
}

var errUntried = errors.New("it was not tried")

// visit opens files, a few at a time. It gives for each why it could not be opened, and the first few errors of use.
func (s *selector) visit(files []int, use func(i int, f *openFile) error) (unopened []error, err error) {
	// Each file on a server that is down takes all its retries, so that is found out from the first few.
	const leastAtOnce, mostErrors, mostUnanswered = 4, 5, 24
	atOnce := max(leastAtOnce, s.threads())
	if len(s.sources) > 0 && storage.IsRemote(s.sources[0].name) {
		atOnce = min(atOnce, remoteWidth)
	}
	unopened, errs := make([]error, len(files)), make([]error, len(files))
	var unanswered atomic.Int32
	var answered atomic.Bool
	panicked := inParallel(len(files), atOnce, func(k int) error {
		i := files[k]
		remote := storage.IsRemote(s.sources[i].name)
		if remote && !s.SkipBadFiles && !answered.Load() && unanswered.Add(1) > mostUnanswered {
			unopened[k] = errUntried
			return nil
		}
		var f *openFile
		f, unopened[k] = s.open(i)
		if unopened[k] != nil {
			return nil
		}
		defer s.keepOrClose(i, f)
		if remote {
			answered.Store(true)
		}
		errs[k] = use(i, f)
		return nil
	})
	errs = slices.DeleteFunc(errs, func(err error) bool { return err == nil })
	return unopened, errors.Join(append(errs[:min(len(errs), mostErrors)], panicked)...)
}

func (s *selector) keepOrClose(i int, f *openFile) {
	// Before Initialize no Finalize is promised. The garbage collector closes a local file, but
	// not the goroutines of a connection.
	mayKeep := i == 0 && (s.cancel != nil || !storage.IsRemote(s.sources[0].name))
	if !mayKeep || !s.first.CompareAndSwap(nil, f) {
		f.close()
	}
}

// inParallel runs tasks 0 to n-1 on at most limit goroutines, the caller's among them. It returns
// the error of the first task that has one, and a panic as an error.
func inParallel(n, limit int, task func(i int) error) error {
	errs := make([]error, n)
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			errs[i] = guard.Call(func() error { return task(i) })
		}
	}
	var helpers sync.WaitGroup
	for range min(n, limit) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}
