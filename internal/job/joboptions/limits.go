package joboptions

import (
	"errors"
	"fmt"
)

// Limits on one job's options. docs/job-options.md states them.
const (
	maxBytes  = 16 << 20 // all files together, and all text once expanded
	maxValues = 1 << 20
	maxDepth  = 64 // nesting of values, conditionals and includes
	maxFiles  = 1000
	maxErrors = 100
)

var (
	errTooLarge = fmt.Errorf("the job's options exceed the limit of %d MiB", maxBytes>>20)
	errTooMany  = fmt.Errorf("the job's options expand to more than %d values", maxValues)
	errTooDeep  = fmt.Errorf("nested more than %d levels deep", maxDepth)
)

// After these errors, unlike others, the options still hold all that the files say.
var (
	errDuplicate = errors.New("duplicate key")
	errCycle     = errors.New("include cycle")
)

// budget counts what options have expanded to. Aliases and copies share memory, so a small
// file can stand for a tree too large to walk.
type budget struct{ values, bytes int }

func (b *budget) charge(text string, depth int) error {
	b.values++
	b.bytes += len(text)
	if depth > maxDepth {
		return errTooDeep
	}
	return b.exceeded()
}

func (b *budget) exceeded() error {
	switch {
	case b.values > maxValues:
		return errTooMany
	case b.bytes > maxBytes:
		return errTooLarge
	}
	return nil
}

// problems gathers errors, so that a user sees them all at once.
type problems struct {
	list    []error
	dropped int
}

func (p *problems) add(err error) {
	switch {
	case err == nil:
	case len(p.list) == maxErrors:
		p.dropped++
	default:
		p.list = append(p.list, err)
	}
}

func (p *problems) addf(at Origin, format string, args ...any) { p.add(at.errorf(format, args...)) }

func (p *problems) err() error {
	if p.dropped > 0 {
		return errors.Join(append(p.list, fmt.Errorf("and %d more errors", p.dropped))...)
	}
	return errors.Join(p.list...)
}
