package joboptions

import (
	"bytes"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/viper"

	"github.com/athrun/athrun/internal/suggest"
)

// viper consults this list before its codec registry.
func init() { viper.SupportedExts = append(viper.SupportedExts, "opts") }

// A parser turns a file's text into statements. It reports what is wrong to errs, and returns
// whatever it could still understand.
type parser func(file string, text []byte, errs *problems) []statement

var parsers = map[string]parser{
	"yaml": parseYAML, "yml": parseYAML, "json": parseJSON, "toml": parseTOML, "opts": parseOpts,
}

// Formats lists the endings of job files, without their dots.
func Formats() []string { return slices.Sorted(maps.Keys(parsers)) }

// IsJobFile reports whether a file's name ends as that of a job file.
func IsJobFile(name string) bool { return parsers[formatOf(name)] != nil }

// statementsKey is the one key that viper sees of a file.
const statementsKey = "statements"

// codec is a parser as a viper codec, for one file.
type codec struct {
	parse parser
	file  string
	errs  *problems
}

func (c codec) Decode(raw []byte, into map[string]any) error {
	text, err := normaliseText(c.file, raw)
	if err != nil {
		return err
	}
	into[statementsKey] = c.parse(c.file, text, c.errs)
	return nil
}

func (codec) Encode(map[string]any) ([]byte, error) {
	return nil, errors.New("job options are written by MarshalJSON")
}

func formatOf(file string) string { return fold(strings.TrimPrefix(filepath.Ext(file), ".")) }

// parseFile has viper read a file with the codec that its name asks for.
func parseFile(file string, raw []byte, errs *problems) []statement {
	codecs := viper.NewCodecRegistry()
	for format, parse := range parsers {
		errs.add(codecs.RegisterCodec(format, codec{parse, file, errs}))
	}
	v := viper.NewWithOptions(viper.WithCodecRegistry(codecs))
	v.SetConfigType(formatOf(file))
	if err := v.ReadConfig(bytes.NewReader(raw)); err != nil {
		if wrapper, ok := errors.AsType[viper.ConfigParseError](err); ok {
			err = wrapper.Unwrap()
		}
		errs.add(err)
	}
	statements, _ := v.Get(statementsKey).([]statement)
	return statements
}

// documentStatements gives the meaning of a YAML, JSON or TOML document: its includes first,
// so that the file's own settings win, then its components.
func documentStatements(doc Value, errs *problems) []statement {
	if doc.kind == null {
		return nil
	}
	if doc.kind != mapping {
		errs.addf(doc.origin, "%w", doc.want("a map from component names to their properties"))
		return nil
	}
	var includes, settings []statement
	seen := map[string]Origin{}
	unique := func(identity, name string, at Origin) bool {
		first, repeated := seen[fold(identity)]
		if repeated {
			errs.addf(at, "%w %s; it is first given at %s, so merge the two or remove one", errDuplicate, excerpt(name), first)
		} else {
			seen[fold(identity)] = at
		}
		return !repeated
	}
	set := func(key string, v Value, at Origin) {
		name, op := cutOperator(strings.TrimSuffix(key, "="))
		component, property, ok := splitName(name)
		if !ok {
			errs.addf(at, "%s: %w", key, v.want("a map of properties"))
		} else if unique(name+"\x00"+string(op), name, at) {
			settings = append(settings, assignment{component: component, property: property, op: op, value: v, at: at})
		}
	}
	for i, key := range doc.keys {
		name, body := strings.TrimSpace(key.text), doc.items[i]
		switch {
		case name == "$schema": // for editors
		case !validName(strings.TrimSuffix(name, "=")):
			errs.addf(key.origin, "%s is not a valid name for a component", excerpt(name))
		case fold(name) == "include":
			unique(name, name, key.origin)
			for _, file := range body.Items() {
				if file.scalar() {
					includes = append(includes, include{file.text, file.origin})
				} else {
					errs.addf(file.origin, "Include: %w", file.want("a file name"))
				}
			}
		case validName(name) && (body.kind == mapping || body.kind == null):
			unique(name, name, key.origin)
			settings = append(settings, mention{name, key.origin})
			for j, property := range body.keys {
				set(name+"."+strings.TrimSpace(property.text), body.items[j], property.origin)
			}
		case suggest.Nearest(name, []string{"Include"}) != "" && !strings.Contains(name, "."):
			errs.addf(key.origin, "%s: %w%s", name, body.want("a map of properties"), suggest.Nearest(name, []string{"Include"}))
		default:
			set(name, body, key.origin)
		}
	}
	return append(includes, settings...)
}
