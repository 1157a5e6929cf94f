package appmgr

import (
	"reflect"
	"slices"

	"github.com/athrun/athrun/internal/job/joboptions"
	"github.com/athrun/athrun/internal/wiring"
)

var _ wiring.SettingComparer = (*manager)(nil)

// SettingUnchanged implements wiring.SettingComparer.
func (m *manager) SettingUnchanged(component, property, recorded string) bool {
	i := slices.IndexFunc(m.job.order, func(in *instance) bool { return in.name == component })
	if i < 0 {
		return false
	}
	in := m.job.order[i]
	fields, _ := Fields(in.typ) // the job has been configured
	f, found := findField(fields, property)
	if !found || f.Wants != nil {
		return false
	}
	value, set := m.job.setting(in, f.Name)
	if !set && recorded == "" {
		return true
	}
	now, was := Defaults(in.typ).FieldByIndex(f.Index), Defaults(in.typ).FieldByIndex(f.Index)
	if set && value.Decode(now) != nil || recorded != "" && decodeRecorded(recorded, was) != nil {
		return false
	}
	// sameSetting alone takes ["a b"] for ["a", "b"], and the spelling alone misses unexported fields.
	nowSpelt, nowErr := joboptions.ValueOf(now.Interface(), joboptions.Origin{})
	wasSpelt, wasErr := joboptions.ValueOf(was.Interface(), joboptions.Origin{})
	return nowErr == nil && wasErr == nil && nowSpelt.String() == wasSpelt.String() && sameSetting(now, was)
}

func decodeRecorded(text string, into reflect.Value) error {
	options := joboptions.New()
	if err := options.Set("Recorded.Value="+text, joboptions.Origin{}); err != nil {
		return err
	}
	value, _ := options.Get("Recorded", "Value")
	return value.Decode(into)
}
