package inputsvc

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/columnar"
	"github.com/athrun/athrun/internal/columnar/anyfile"
	"github.com/athrun/athrun/internal/columnar/storage"
	"github.com/athrun/athrun/internal/slot"
)

type openFile struct {
	columnar.Table
	file *anyfile.File
}

// close has no error to give, since nothing was written.
func (f *openFile) close() { _ = f.file.Close() }

func (f *openFile) fingerprint() string { return fmt.Sprintf("%016x", f.Fingerprint()) }

// open opens file i. The caller closes it.
func (s *EventSelector) open(i int) (*openFile, error) {
	if i == 0 && s.first != nil {
		f := s.first
		s.first = nil
		return f, nil
	}
	return s.openAfresh(s.names[i])
}

func (s *EventSelector) openAfresh(name string) (*openFile, error) {
	file, err := anyfile.Open(s.ctx, name, s.storageOptions())
	if err != nil {
		return nil, err
	}
	f := &openFile{file: file}
	if f.Table, err = file.Table(s.Tree); err != nil {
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

// survey opens every file, a few at a time, to learn its size and to check that it has the
// products. Only a line about each is kept.
func (s *EventSelector) survey(products []*product) error {
	const atOnce, mostErrors = 4, 5
	files := make([]interfaces.InputFile, len(s.names))
	errs := make([]error, len(s.names))
	var failures atomic.Int32
	_ = inParallel(len(files), atOnce, func(i int) error {
		if failures.Load() < mostErrors {
			errs[i] = slot.Guard(func() (err error) {
				files[i], err = s.surveyFile(i, products)
				return err
			})
		}
		if errs[i] != nil {
			failures.Add(1)
		}
		return nil
	})
	if err := errors.Join(errs...); err != nil {
		return err
	}
	s.files = files
	return nil
}

func (s *EventSelector) surveyFile(i int, products []*product) (interfaces.InputFile, error) {
	f, err := s.open(i)
	if err != nil {
		return interfaces.InputFile{}, fileError(s.names[i], products, err)
	}
	// Before Initialize there is no promise of a Finalize to close it.
	if i == 0 && s.cancel != nil {
		s.first = f
	} else {
		defer f.close()
	}
	described := interfaces.InputFile{Name: storage.Redact(s.names[i]), Entries: f.Entries(), Fingerprint: f.fingerprint()}
	if s.files != nil && s.files[i] != described {
		return described, fileError(s.names[i], nil, errReplaced)
	}
	p, err := s.newPlan(described.Name, f.Table, products)
	if err == nil && i == 0 && p.unnumbered != "" {
		s.Log(nil).Warn().Msg(p.unnumbered)
	}
	return described, err
}

var errReplaced = errors.New("the file changed after the job had started")

// inParallel runs tasks 0 to n-1 on at most limit goroutines, the caller's among them. It returns
// the error of the first task that has one, and a panic as an error.
func inParallel(n, limit int, task func(i int) error) error {
	errs := make([]error, n)
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			errs[i] = slot.Guard(func() error { return task(i) })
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
