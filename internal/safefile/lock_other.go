//go:build !unix

package safefile

import (
	"errors"
	"os"
)

func try(*os.File, bool) error { return errors.ErrUnsupported }
