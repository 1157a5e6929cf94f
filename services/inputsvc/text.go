package inputsvc

import (
	"bytes"
	"cmp"
	"errors"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// readText reads a list or a mask, however an editor saved it, as UTF-8 with lines that end in LF.
// Its errors do not name the file.
func readText(path string) ([]byte, error) {
	const largest = 64 << 20
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, errors.Unwrap(err)
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case info.Size() > largest:
		return nil, errors.New("it is over the limit of 64 MiB")
	}
	text, err := os.ReadFile(path)
	if err == nil {
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	}
	if err != nil {
		return nil, cmp.Or(errors.Unwrap(err), err)
	}
	if bytes.IndexByte(text, 0) >= 0 {
		return nil, errors.New("it is not text")
	}
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	return bytes.ReplaceAll(text, []byte("\r"), []byte("\n")), nil
}
