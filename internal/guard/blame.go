package guard

import (
	"errors"
	"fmt"
)

// blamed is an error that names the algorithm at fault, which need not be the one that meets it.
type blamed struct{ error }

func (b blamed) Unwrap() error { return b.error }

// Blame names the algorithm whose work has failed, unless the error already does.
func Blame(algorithm string, err error) error { return blamed{Name(algorithm, err)} }

// Name puts the name of the algorithm that returned an error before it, unless the error came from Blame.
func Name(algorithm string, err error) error {
	for cause := err; cause != nil; cause = errors.Unwrap(cause) {
		if _, ok := cause.(blamed); ok { //nolint:errorlint // one of several joined errors does not explain them all
			return err
		}
	}
	return fmt.Errorf("%s: %w", algorithm, err)
}
