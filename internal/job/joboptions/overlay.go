package joboptions

import (
	"fmt"
	"strings"

	"github.com/spf13/pflag"
	"github.com/spf13/viper"
)

// Binding ties a flag, and the variable named after it, to a property.
type Binding struct{ Flag, Component, Property string }

// Overlay puts each bound flag on top of the options if it was given, or else its variable
// (ATHRUN_EVT_MAX for --evt-max) if that is set and not empty. A variable never replaces
// what a flag has set, --set included. A repeatable flag gives a list; its variable holds
// one item or a YAML list.
func (o *Options) Overlay(flags *pflag.FlagSet, bindings []Binding) error {
	var errs problems
	for _, b := range bindings {
		errs.add(o.overlay(flags.Lookup(b.Flag), b))
	}
	return errs.err()
}

func (o *Options) overlay(flag *pflag.Flag, b Binding) error {
	if flag == nil {
		return fmt.Errorf("there is no flag --%s to bind to %s.%s", b.Flag, b.Component, b.Property)
	}
	const key = "value"
	variable := "ATHRUN_" + strings.ToUpper(strings.ReplaceAll(b.Flag, "-", "_"))
	layers := viper.New()
	current, _ := o.get(b.Component, b.Property)
	if err := layers.MergeConfigMap(map[string]any{key: current}); err != nil {
		return err
	}
	if fromFlag := current.origin.Line == 0 && strings.HasPrefix(current.origin.File, "--"); !fromFlag {
		if err := layers.BindEnv(key, variable); err != nil {
			return err
		}
	}
	if err := layers.BindFlagValue(key, textFlag{flag}); err != nil {
		return err
	}
	text, overridden := layers.Get(key).(string)
	if !overridden {
		return nil
	}

	v := Value{kind: plain, text: text, origin: Origin{File: variable}}
	if flag.Changed {
		v.origin.File = "--" + b.Flag
	}
	var err error
	switch repeated, isList := flag.Value.(pflag.SliceValue); {
	case !isList:
	case flag.Changed:
		v, err = ValueOf(repeated.GetSlice(), v.origin)
	case strings.HasPrefix(text, "["):
		v, err = parseYAMLValue(text, v.origin)
	default:
		v, err = ValueOf([]string{text}, v.origin)
	}
	if err != nil {
		return v.origin.errorf("%w", err)
	}
	o.Put(b.Component, b.Property, v)
	return nil
}

// textFlag shows viper a flag as text. viper's own conversions turn what they cannot read into zero.
type textFlag struct{ flag *pflag.Flag }

func (f textFlag) HasChanged() bool    { return f.flag.Changed }
func (f textFlag) Name() string        { return f.flag.Name }
func (f textFlag) ValueString() string { return f.flag.Value.String() }
func (f textFlag) ValueType() string   { return "string" }
