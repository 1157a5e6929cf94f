package appmgr

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/job/joboptions"
	"github.com/athrun/athrun/internal/job/properties"
	"github.com/athrun/athrun/internal/job/resolve"
	"github.com/athrun/athrun/internal/wiring"
)

// Options implements interfaces.IApplicationMgr.
func (m *manager) Options() ([]byte, error) {
	instances := slices.Clone(m.job.order)
	slices.SortStableFunc(instances, func(a, b *resolve.Instance) int { return strings.Compare(a.Name, b.Name) })
	instances = slices.CompactFunc(instances, func(a, b *resolve.Instance) bool { return a.Name == b.Name }) // clones
	resolved := joboptions.New()
	var errs []error
	for _, in := range instances {
		if !leavesResultsAlone(in.Component) {
			errs = append(errs, m.job.record(in, resolved))
		}
	}
	text, err := resolved.MarshalJSON()
	return text, errors.Join(append(errs, err)...)
}

// leavesResultsAlone reports whether a service only decides where, when or how loudly work is done.
func leavesResultsAlone(c interfaces.IComponent) bool {
	switch c.(type) {
	case interfaces.IScheduler, interfaces.IEventDataSvc, interfaces.IStreamPoolSvc, interfaces.IKernelRunnerSvc,
		interfaces.IMessageSvc, interfaces.IOutputSvc:
		return true
	}
	return false
}

// record puts an instance's properties as they were before Validate, which may fit them to the machine.
func (j *Job) record(in *resolve.Instance, into *joboptions.Options) error {
	fields, err := properties.Of(in.Type)
	if err != nil {
		return err
	}
	resolved, check := properties.Defaults(in.Type), properties.Defaults(in.Type)
	for _, f := range fields {
		v, set := j.components.Setting(in, f.Name)
		if f.Tag.Get("provenance") == "-" || !set && (f.Wants != nil || f.Tag.Get("provenance") == "if set") {
			continue
		}
		if f.Wants == nil {
			if v, err = properties.Canonical(v, set, resolved.FieldByIndex(f.Index), check.FieldByIndex(f.Index)); err != nil {
				return fmt.Errorf("%s.%s: %w", in.Name, f.Name, err)
			}
		}
		into.Put(in.Name, f.Name, v)
	}
	return nil
}

var _ wiring.SettingComparer = (*manager)(nil)

// SettingUnchanged implements wiring.SettingComparer.
func (m *manager) SettingUnchanged(component, property, recorded string) bool {
	i := slices.IndexFunc(m.job.order, func(in *resolve.Instance) bool { return in.Name == component })
	if i < 0 {
		return false
	}
	in := m.job.order[i]
	fields, _ := properties.Of(in.Type) // the job has been configured
	f, found := properties.Find(fields, property)
	if !found || f.Wants != nil {
		return false
	}
	value, set := m.job.components.Setting(in, f.Name)
	if !set && recorded == "" {
		return true
	}
	now, was := properties.Defaults(in.Type).FieldByIndex(f.Index), properties.Defaults(in.Type).FieldByIndex(f.Index)
	if set && value.Decode(now) != nil || recorded != "" && decodeRecorded(recorded, was) != nil {
		return false
	}
	// Same alone takes ["a b"] for ["a", "b"], and the spelling alone misses unexported fields.
	nowSpelt, nowErr := joboptions.ValueOf(now.Interface(), joboptions.Origin{})
	wasSpelt, wasErr := joboptions.ValueOf(was.Interface(), joboptions.Origin{})
	return nowErr == nil && wasErr == nil && nowSpelt.String() == wasSpelt.String() && properties.Same(now, was)
}

func decodeRecorded(text string, into reflect.Value) error {
	options := joboptions.New()
	if err := options.Set("Recorded.Value="+text, joboptions.Origin{}); err != nil {
		return err
	}
	value, _ := options.Get("Recorded", "Value")
	return value.Decode(into)
}
