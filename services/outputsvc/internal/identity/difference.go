package identity

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/data/inputcatalog"
	"github.com/athrun/athrun/internal/wiring"
)

// InputDifferenceFrom knows inputs by their contents, so they may have moved.
func (id *Identity) InputDifferenceFrom(then Identity) error {
	if len(id.Inputs) != len(then.Inputs) {
		return fmt.Errorf("the input has changed from %d file(s) to %d", len(then.Inputs), len(id.Inputs))
	}
	for i, now := range id.Redacted().Inputs {
		if was := then.Inputs[i]; now.Entries != was.Entries || !inputcatalog.SameContents(now.Fingerprint, was.Fingerprint) {
			return fmt.Errorf("the input has changed: file %d, %s, does not have the contents that %s had", i+1, now.Name, was.Name)
		}
	}
	return nil
}

// DataDifferenceFrom names the first change since then in what is read or written, or returns nil.
func (id *Identity) DataDifferenceFrom(then Identity) error {
	if err := id.InputDifferenceFrom(then); err != nil {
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

// OptionsDifferenceFrom names the first option that has changed since then, or returns nil.
func (id *Identity) OptionsDifferenceFrom(then Identity, app interfaces.IApplicationMgr) error {
	now, err := flatten(id.Options)
	if err != nil {
		return err
	}
	was, err := flatten(then.Options)
	if err != nil {
		return err
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(now)), slices.Sorted(maps.Keys(was))) {
		if now[name] != was[name] && !settingUnchanged(app, name, was[name]) {
			return fmt.Errorf("the options have changed: %s was %.200s and is now %.200s", name, cmp.Or(was[name], "not set"), cmp.Or(now[name], "not set"))
		}
	}
	return nil
}

// settingUnchanged allows for properties, and fields of them, that the earlier release lacked.
func settingUnchanged(app interfaces.IApplicationMgr, name, recorded string) bool {
	comparer, ok := app.(wiring.SettingComparer)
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
