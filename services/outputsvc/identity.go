package outputsvc

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/data/inputcatalog"
	"github.com/athrun/athrun/internal/data/storage"
	"github.com/athrun/athrun/internal/version"
	"github.com/athrun/athrun/internal/wiring"
)

const provenanceFormat = 1

// identity is what decides a job's results. Runs may be joined only if theirs agree.
type identity struct {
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

func checksums(paths []string) (map[string]string, error) {
	sums := map[string]string{}
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		hash := sha256.New()
		_, err = io.Copy(hash, file)
		if file.Close(); err != nil {
			return nil, err
		}
		sums[path] = fmt.Sprintf("%x", hash.Sum(nil))
	}
	return sums, nil
}

// redacted is the identity without the passwords and tokens that URLs may hold.
func (id identity) redacted() identity {
	id.Inputs = append([]interfaces.InputFile{}, id.Inputs...)
	for i := range id.Inputs {
		id.Inputs[i].Name = storage.Redact(id.Inputs[i].Name)
	}
	return id
}

func (id identity) provenance(first int64, events interfaces.EventSummary) (string, error) {
	type eventRange struct {
		First  int64   `json:"first"`
		Read   int64   `json:"read"`
		Failed []int64 `json:"failed"`
	}
	covered := eventRange{first, events.Read, []int64{}}
	for _, f := range events.Failures {
		covered.Failed = append(covered.Failed, f.Entry)
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(struct {
		Format   int                    `json:"format"`
		Version  string                 `json:"version"`
		Versions []string               `json:"versions,omitempty"`
		Inputs   []interfaces.InputFile `json:"inputs"`
		Files    map[string]string      `json:"files,omitempty"`
		Events   eventRange             `json:"events"`
		Options  json.RawMessage        `json:"options"`
	}{provenanceFormat, id.Version, id.versions(), id.redacted().Inputs, id.Files, covered, id.Options})
	return text.String(), err
}

// versions lists all that contributed, or none if the job's own was the only one.
func (id identity) versions() []string {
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

// inheritVersions notes the versions behind earlier work, and warns once of each that is not this one.
func (s *service) inheritVersions(then identity) {
	for _, stamp := range slices.Concat(then.Earlier, []version.Stamp{then.Stamp}) {
		if stamp != s.job.Stamp && !slices.Contains(s.job.Earlier, stamp) {
			s.job.Earlier = append(s.job.Earlier, stamp)
			s.Log(nil).Warn().Msg(s.job.Warning(stamp))
		}
	}
}

// setupDifferenceFrom names the first change since then that shows before the input is opened, or
// returns nil. A change in athrun's own version is none.
func (s *service) setupDifferenceFrom(then identity) error {
	if change := s.job.ModuleChange(then.Stamp); change != "" && !s.AllowModuleChange {
		return fmt.Errorf("%s; if that leaves the results alone, add --set %s.AllowModuleChange=true", change, s.Name())
	}
	return s.optionsDifferenceFrom(then)
}

// inputDifferenceFrom knows inputs by their contents, so they may have moved.
func (id identity) inputDifferenceFrom(then identity) error {
	if len(id.Inputs) != len(then.Inputs) {
		return fmt.Errorf("the input has changed from %d file(s) to %d", len(then.Inputs), len(id.Inputs))
	}
	for i, now := range id.redacted().Inputs {
		if was := then.Inputs[i]; now.Entries != was.Entries || !inputcatalog.SameContents(now.Fingerprint, was.Fingerprint) {
			return fmt.Errorf("the input has changed: file %d, %s, does not have the contents that %s had", i+1, now.Name, was.Name)
		}
	}
	return nil
}

// dataDifferenceFrom names the first change since then in what is read or written, or returns nil.
func (id identity) dataDifferenceFrom(then identity) error {
	if err := id.inputDifferenceFrom(then); err != nil {
		return err
	}
	for _, path := range slices.Sorted(maps.Keys(id.Files)) {
		if id.Files[path] != then.Files[path] {
			return fmt.Errorf("the file %s has changed", path)
		}
	}
	if !maps.EqualFunc(id.Columns, then.Columns, slices.Equal) {
		return errors.New("the columns of an output stream have changed")
	}
	return nil
}

func (s *service) optionsDifferenceFrom(then identity) error {
	now, err := flatten(s.job.Options)
	if err != nil {
		return err
	}
	was, err := flatten(then.Options)
	if err != nil {
		return err
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(now)), slices.Sorted(maps.Keys(was))) {
		if now[name] != was[name] && !s.settingUnchanged(name, was[name]) {
			return fmt.Errorf("the options have changed: %s was %.200s and is now %.200s", name, cmp.Or(was[name], "not set"), cmp.Or(now[name], "not set"))
		}
	}
	return nil
}

// settingUnchanged allows for properties, and fields of them, that the earlier release lacked.
func (s *service) settingUnchanged(name, recorded string) bool {
	comparer, ok := s.ApplicationMgr.(wiring.SettingComparer)
	dot := strings.LastIndex(name, ".")
	return ok && comparer.SettingUnchanged(name[:dot], name[dot+1:], recorded)
}

// flatten maps each Component.Property to its value in one spelling.
func flatten(options []byte) (map[string]string, error) {
	var components map[string]map[string]any
	decoder := json.NewDecoder(bytes.NewReader(options))
	decoder.UseNumber()
	if err := decoder.Decode(&components); err != nil {
		return nil, err
	}
	flat := map[string]string{}
	for component, properties := range components {
		for property, value := range properties {
			text, err := json.Marshal(value)
			if err != nil {
				return nil, err
			}
			flat[component+"."+property] = string(text)
		}
	}
	return flat, nil
}
