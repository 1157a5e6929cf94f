// Package inputcatalog holds what is learnt by opening every file of an input. A job that is given
// a catalog opens only the files that it reads, so N shards of N files open N files and not N².
package inputcatalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"unicode/utf8"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/data/columnar"
)

// format 1 has no Tree and no Counter. Formats 1 and 2 have only the flat columns of the first file, and no Others.
const format = 3

// Property is the property of a Surveyor that names a catalog's file.
const Property = "Catalog"

// Surveyor is an event selector that can make a catalog, and later work from it.
type Surveyor interface {
	// Survey returns nil if the events do not come from files.
	Survey() (*Catalog, error)
}

// Catalog describes the files in input order, and the columns of them all.
type Catalog struct {
	Files   []File                   `json:"files"`
	Columns []Column                 `json:"columns"`
	Skipped []interfaces.SkippedFile `json:"skipped,omitempty"`
	// Trees has those that streams will carry, so that a merge needs no input file. Read leaves it empty.
	Trees []Tree `json:"-"`
	// LacksCounters marks a catalog of a format that does not record them.
	LacksCounters bool `json:"-"`
}

// File is one input. Its Name is for messages and provenance.
type File struct {
	interfaces.InputFile
	// Path is the absolute path, or the URL with its credentials.
	Path string `json:"path"`
	// Tree is the tree that the input's name asked for, if any.
	Tree string `json:"tree,omitempty"`
	// Others has the names of the trees beside that of the events.
	Others []string `json:"others,omitempty"`
	// The rest is set only in a job with samples. Unread counts the entries outside the sample's range.
	Sample       string  `json:"sample,omitempty"`
	SumOfWeights float64 `json:"sum_of_weights,omitempty"`
	Unread       int64   `json:"unread,omitempty"`
}

// Column is a readable column.
type Column struct {
	Name string        `json:"name"`
	Type columnar.Type `json:"type"`
	// Counter is as in interfaces.Column.
	Counter string `json:"counter,omitempty"`
	// Partial means that some files lack it.
	Partial bool `json:"partial,omitempty"`
	// Sample names the one that has the column, in a job with samples.
	Sample string              `json:"sample,omitempty"`
	Also   columnar.OtherNames `json:"also,omitzero"`
}

type stored struct {
	Format int `json:"format"`
	*Catalog
}

// Marshal returns the text that Read reads.
func (c *Catalog) Marshal() ([]byte, error) {
	for _, f := range c.Files {
		if !utf8.ValidString(f.Path) {
			return nil, fmt.Errorf("the path of the input %q is not UTF-8", f.Name)
		}
	}
	return json.MarshalIndent(stored{format, c}, "", " ")
}

// Read reads a catalog's file.
func Read(path string) (*Catalog, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	s := stored{Catalog: new(Catalog)}
	if err = json.Unmarshal(text, &s); err == nil {
		err = s.check()
	}
	if err != nil {
		return nil, fmt.Errorf("the input catalog %s cannot be read: %w", path, err)
	}
	s.LacksCounters = s.Format == 1
	return s.Catalog, nil
}

func (s stored) check() error {
	if s.Format < 1 || s.Format > format {
		return fmt.Errorf("it has format %d, and this athrun reads formats 1 to %d", s.Format, format)
	}
	if len(s.Files) == 0 {
		return errors.New("it lists no file")
	}
	var entries int64
	for _, f := range s.Files {
		entries += f.Entries
		if f.Entries < 0 || entries < 0 || f.Path == "" || f.Unread < 0 || f.Unread > f.Entries {
			return fmt.Errorf("its record of %q is damaged", f.Name)
		}
	}
	for _, c := range s.Columns {
		if c.Type.Kind == columnar.Invalid {
			return fmt.Errorf("the column %q has no type", c.Name)
		}
	}
	return nil
}
