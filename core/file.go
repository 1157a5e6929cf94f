package core

import (
	"cmp"
	"errors"
	"fmt"
	"os"
)

// File is the type of a property that names a file on which the results depend, such as a calibration or
// a model. It may be inside a struct, list or map. The job is refused if the file is missing. Its checksum
// enters the provenance and the checks of --resume, no output may replace it, and athrun submit sends it
// with the shards. An empty File names none.
//
// If a property is a struct with a File among its fields and a method "Load() error", that is called before
// the component's Validate. So a package can offer a property that is ready to use.
type File string

// Read returns the contents, and refuses more than limit bytes. Its errors name the file.
func (f File) Read(limit int64) ([]byte, error) {
	info, err := os.Stat(string(f))
	var contents []byte
	switch {
	case err != nil:
	case !info.Mode().IsRegular():
		err = errors.New("it is not a regular file")
	case info.Size() > limit:
		err = fmt.Errorf("its %d bytes are over the limit of %d", info.Size(), limit)
	default:
		contents, err = os.ReadFile(string(f))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f, cmp.Or(errors.Unwrap(err), err))
	}
	return contents, nil
}
