package guard

import "errors"

// ErrRefused matches the error of a job that ended before its first event.
var ErrRefused = errors.New("the job was refused")

type refusal struct{ error }

func (r refusal) Unwrap() error      { return r.error }
func (refusal) Is(target error) bool { return target == ErrRefused }

// Refuse marks an error as having come before the first event. It leaves nil as it is.
func Refuse(err error) error {
	if err == nil {
		return nil
	}
	return refusal{err}
}
