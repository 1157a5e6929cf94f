package correction

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"weak"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/internal/nonfinite"
	"github.com/athrun/athrun/internal/suggest"
)

const maxFileSize = 256 << 20

// set is one file. A correction is compiled when it is first asked for, as jobs use a few of hundreds.
type set struct {
	plain, compound map[string]json.RawMessage // by name

	mu       sync.Mutex // guards compiled
	compiled map[string]*correction
}

// cache has the files that some Func still uses, by the checksum of their bytes.
var cache = struct {
	sync.Mutex
	sets map[[sha256.Size]byte]weak.Pointer[set]
}{sets: map[[sha256.Size]byte]weak.Pointer[set]{}}

func open(file core.File) (*set, error) {
	stored, err := file.Read(maxFileSize)
	if err != nil {
		return nil, err
	}
	checksum := sha256.Sum256(stored)
	cache.Lock()
	defer cache.Unlock()
	if s := cache.sets[checksum].Value(); s != nil {
		return s, nil
	}
	s, err := parseSet(stored)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	cache.sets[checksum] = weak.Make(s)
	return s, nil
}

func parseSet(stored []byte) (*set, error) {
	text, err := textOf(stored)
	if err != nil {
		return nil, err
	}
	var file struct {
		Version  *float64          `json:"schema_version"`
		Plain    []json.RawMessage `json:"corrections"`
		Compound []json.RawMessage `json:"compound_corrections"`
	}
	err = json.Unmarshal(text, &file)
	var syntax *json.SyntaxError
	switch {
	case errors.As(err, &syntax):
		return nil, fmt.Errorf("it is not JSON: line %d: %w", 1+bytes.Count(text[:syntax.Offset], []byte("\n")), err)
	case err != nil || file.Version == nil:
		return nil, errors.New(`it is not a correctionlib file, which has a number "schema_version" and a list "corrections"`)
	case *file.Version != 2:
		return nil, fmt.Errorf("its schema_version is %v, and only 2 can be read", *file.Version)
	}
	s := &set{compiled: map[string]*correction{}}
	s.plain, err = byName(file.Plain, "correction")
	if err != nil {
		return nil, err
	}
	s.compound, err = byName(file.Compound, "compound correction")
	return s, err
}

// textOf uncompresses a file, and makes standard JSON of it.
func textOf(stored []byte) ([]byte, error) {
	text := stored
	if bytes.HasPrefix(stored, []byte{0x1f, 0x8b}) {
		reader, err := gzip.NewReader(bytes.NewReader(stored))
		if err == nil {
			text, err = io.ReadAll(io.LimitReader(reader, maxFileSize+1))
		}
		if err != nil {
			return nil, fmt.Errorf("it is damaged or cut short: %w", err)
		}
		if len(text) > maxFileSize {
			return nil, fmt.Errorf("uncompressed, it is over the limit of %d MiB", maxFileSize>>20)
		}
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	return nonfinite.Quote(text), err
}

func byName(list []json.RawMessage, what string) (map[string]json.RawMessage, error) {
	named := map[string]json.RawMessage{}
	for i, text := range list {
		var header struct{ Name *string }
		if json.Unmarshal(text, &header) != nil || header.Name == nil {
			return nil, fmt.Errorf("%s %d has no name", what, i+1)
		}
		if named[*header.Name] != nil {
			return nil, fmt.Errorf("it has the %s %q twice", what, *header.Name)
		}
		named[*header.Name] = text
	}
	return named, nil
}

// find compiles a correction. An empty name stands for the only one.
func (s *set) find(name string) (c *correction, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	names := append(slices.Sorted(maps.Keys(s.plain)), slices.Sorted(maps.Keys(s.compound))...)
	if name == "" && len(names) == 1 {
		name = names[0]
	}
	switch {
	case s.compiled[name] != nil:
		return s.compiled[name], nil
	case s.plain[name] != nil && s.compound[name] != nil:
		return nil, fmt.Errorf("%q is the name of both a correction and a compound correction; rename one", name)
	case s.plain[name] != nil:
		c, err = compilePlain(name, s.plain[name], nil)
	case s.compound[name] != nil:
		c, err = s.compileCompound(name)
	case name == "":
		return nil, fmt.Errorf("give the Name of a correction; it has %s", listOf(names))
	default:
		return nil, fmt.Errorf("it has no correction %q%s", name, cmp.Or(suggest.Nearest(name, names), "; it has "+listOf(names)))
	}
	s.compiled[name] = c
	return c, err
}

// listOf gives the first of some words, for a message.
func listOf(words []string) string {
	const most = 12
	if len(words) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(words[:most], ", "), len(words)-most)
	}
	return cmp.Or(strings.Join(words, ", "), "none")
}
