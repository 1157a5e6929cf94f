package inputsvc

import (
	"cmp"
	"errors"
	"fmt"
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
	if i == 0 && s.first != nil {
		f := s.first
		s.first = nil
		return f, nil
	}
	return s.openAfresh(s.sources[i])
}

func (s *selector) openAfresh(from source) (*openFile, error) {
	file, err := formats.Open(s.ctx, from.name, s.storageOptions())
	if err != nil {
		return nil, err
	}
	f := &openFile{file: file}
	f.Table, err = file.Table(cmp.Or(from.tree, s.Tree))
	if err == nil {
		f.fingerprint, err = inputcatalog.Fingerprint(f.Fingerprint(), file, file.Size())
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

// survey opens every file to learn its size and identity. Only a line about each is kept.
func (s *selector) survey(products []*product) error {
	if s.files != nil {
		return nil
	}
	files, schemas := make([]interfaces.InputFile, len(s.sources)), make([]uint64, len(s.sources))
	all := make([]int, len(s.sources))
	for i := range all {
		all[i] = i
	}
	err := s.visit(all, products, func(i int, f *openFile) error {
		files[i] = interfaces.InputFile{Name: storage.Redact(s.sources[i].name), Entries: f.Entries(), Fingerprint: f.fingerprint}
		schemas[i] = schemaOf(f)
		if t, ok := f.Table.(columnar.Doubter); ok && t.Doubt() != "" {
			s.Log(nil).Warn().Msgf("%s: %s", files[i].Name, t.Doubt())
		}
		if f.file.ROOT != nil && f.file.ROOT.Recovered() {
			s.Log(nil).Warn().Msgf("%s was not closed by its writer; reading the %d entries that it had saved", files[i].Name, f.Entries())
		}
		return s.sample.survey(files[i].Name, f)
	})
	if err != nil {
		return err
	}
	s.files = files
	seen := map[uint64]bool{}
	for i, schema := range schemas {
		if !seen[schema] {
			seen[schema], s.specimens = true, append(s.specimens, i)
		}
	}
	return nil
}

// schemaOf is the same for tables that can give the same products.
func schemaOf(f *openFile) uint64 {
	hash := xxhash.New()
	fmt.Fprint(hash, f.file.Format)
	for _, c := range f.Columns() {
		fmt.Fprintln(hash, c.Name, c.Type, c.Range)
	}
	return hash.Sum64()
}

// check makes sure that every file has the products.
func (s *selector) check(products []*product) error {
	return s.visit(s.specimens, products, func(i int, f *openFile) error {
		p, err := s.newPlan(s.files[i].Name, f.Table, products)
		if err == nil && p.unnumbered != "" {
			s.Log(nil).Warn().Msg(p.unnumbered)
		}
		return err
	})
}

// visit opens files, a few at a time, and reports the first few that fail.
func (s *selector) visit(files []int, products []*product, use func(i int, f *openFile) error) error {
	const leastAtOnce, mostErrors = 4, 5
	atOnce := max(leastAtOnce, s.threads())
	if len(s.sources) > 0 && storage.IsRemote(s.sources[0].name) {
		atOnce = min(atOnce, remoteWidth)
	}
	errs := make([]error, len(files))
	var failures atomic.Int32
	panicked := inParallel(len(files), atOnce, func(k int) error {
		if failures.Load() >= mostErrors {
			return nil
		}
		i := files[k]
		if f, err := s.open(i); err != nil {
			errs[k] = fileError(s.sources[i].name, products, err)
		} else {
			defer s.keepOrClose(i, f)
			errs[k] = use(i, f)
		}
		if errs[k] != nil {
			failures.Add(1)
		}
		return nil
	})
	return errors.Join(append(errs, panicked)...)
}

func (s *selector) keepOrClose(i int, f *openFile) {
	// Before Initialize no Finalize is promised. The garbage collector closes a local file, but
	// not the goroutines of a connection.
	if i == 0 && (s.cancel != nil || !storage.IsRemote(s.sources[0].name)) {
		s.first = f
	} else {
		f.close()
	}
}

var errReplaced = errors.New("the file changed after the job had started")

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
