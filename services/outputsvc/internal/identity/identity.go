package identity

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/data/storage"
	"github.com/athrun/athrun/internal/version"
)

const provenanceFormat = 1

// Identity is what decides a job's results. Runs may be joined only if theirs agree.
type Identity struct {
	version.Stamp
	// Earlier has the other versions whose work the run has taken over.
	Earlier []version.Stamp        `json:"earlier,omitempty"`
	Options json.RawMessage        `json:"options"`
	Inputs  []interfaces.InputFile `json:"inputs"`
	// Files has the SHA-256 of each other file that the results depend on, by its path.
	Files map[string]string `json:"files,omitempty"`
	// Columns has the names and types of each stream's columns.
	Columns map[string][]string `json:"columns"`
}

// Checksums reads the files, for Identity.Files.
func Checksums(paths []string) (map[string]string, error) {
	sums := map[string]string{}
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		hash := sha256.New()
		_, err = io.Copy(hash, file)
		file.Close()
		if err != nil {
			return nil, err
		}
		sums[path] = fmt.Sprintf("%x", hash.Sum(nil))
	}
	return sums, nil
}

// Redacted is the identity without the passwords and tokens that URLs may hold.
func (id *Identity) Redacted() Identity {
	public := *id
	public.Inputs = append([]interfaces.InputFile{}, id.Inputs...)
	for i := range id.Inputs {
		public.Inputs[i].Name = storage.Redact(id.Inputs[i].Name)
	}
	return public
}

// Provenance is the JSON that outputs store, for a job that began at the entry first.
func (id *Identity) Provenance(first int64, counts *interfaces.Summary) (string, error) {
	events := counts.Events
	var skipped []string
	for _, f := range counts.SkippedFiles {
		skipped = append(skipped, f.Name)
	}
	type eventRange struct {
		First  int64   `json:"first"`
		Read   int64   `json:"read"`
		Failed []int64 `json:"failed"`
	}
	covered := eventRange{first, events.Read, []int64{}}
	for _, f := range events.Failures {
		covered.Failed = append(covered.Failed, f.Entry)
	}
	covered.Failed = append(covered.Failed, events.FurtherFailed...)
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(struct {
		Format   int                    `json:"format"`
		Version  string                 `json:"version"`
		Versions []string               `json:"versions,omitempty"`
		Inputs   []interfaces.InputFile `json:"inputs"`
		Skipped  []string               `json:"skipped,omitempty"`
		Files    map[string]string      `json:"files,omitempty"`
		Events   eventRange             `json:"events"`
		Options  json.RawMessage        `json:"options"`
	}{provenanceFormat, id.Version, id.versions(), id.Redacted().Inputs, skipped, id.Files, covered, id.Options})
	return text.String(), err
}

// versions lists all that contributed, or none if the job's own was the only one.
func (id *Identity) versions() []string {
	if len(id.Earlier) == 0 {
		return nil
	}
	all := []string{id.Version}
	for _, stamp := range id.Earlier {
		all = append(all, stamp.Version)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// InheritVersions notes the versions behind earlier work, and gives a warning for each that is new.
func (id *Identity) InheritVersions(then Identity) (warnings []string) {
	for _, stamp := range slices.Concat(then.Earlier, []version.Stamp{then.Stamp}) {
		if stamp != id.Stamp && !slices.Contains(id.Earlier, stamp) {
			id.Earlier = append(id.Earlier, stamp)
			warnings = append(warnings, id.Warning(stamp))
		}
	}
	return warnings
}
