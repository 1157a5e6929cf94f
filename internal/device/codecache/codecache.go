// Package codecache keeps compiled kernels on disk, so that only a changed one is compiled again.
//
// An entry is a file named by the SHA-256 of its key. It holds "athrun-code-1\n", the SHA-256 of the
// key and the code together, and the code. It appears by renaming, so concurrent jobs see all or
// nothing, and one that does not check out is compiled again. A cache that cannot be written only
// costs time.
package codecache

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/athrun/athrun/internal/safefile"
)

const (
	magic         = "athrun-code-1\n"
	maxEntryBytes = 256 << 20
)

// Dir is the cache's folder: $ATHRUN_CACHE, or athrun/kernels in the user's cache folder. It is
// empty if there is none, or ATHRUN_CACHE is "off".
func Dir() string {
	switch dir := os.Getenv("ATHRUN_CACHE"); dir {
	case "off":
		return ""
	case "":
		base, err := os.UserCacheDir()
		if err != nil {
			return ""
		}
		return filepath.Join(base, "athrun", "kernels")
	default:
		return dir
	}
}

// Get returns the code for a key, which must hold all that the code depends on, compiling it if dir
// lacks it.
func Get(dir string, key []string, compile func() ([]byte, error)) ([]byte, error) {
	if dir == "" {
		return compile()
	}
	name := sha256.Sum256(fmt.Appendf(nil, "%q", key))
	header := func(code []byte) []byte {
		sum := sha256.Sum256(slices.Concat(name[:], code))
		return append([]byte(magic), sum[:]...)
	}
	path := filepath.Join(dir, hex.EncodeToString(name[:]))
	if entry, n := read(path), len(magic)+sha256.Size; len(entry) > n && bytes.Equal(entry[:n], header(entry[n:])) {
		return entry[n:], nil
	}
	code, err := compile()
	if err == nil {
		write(path, append(header(code), code...))
	}
	return code, err
}

func read(path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	entry, _ := io.ReadAll(io.LimitReader(file, maxEntryBytes)) // a short read fails the checksum
	return entry
}

func write(path string, entry []byte) {
	if os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		_ = safefile.WriteFile(path, entry, 0o600)
	}
}
