//go:build !race

package released_test

import (
	"encoding"
	"fmt"
	"os/exec"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/job/catalog"
	"github.com/athrun/athrun/internal/wiring"
)

var (
	commandInHelp = regexp.MustCompile(`(?m)^  (\w+)  +[A-Z]`)
	flagInHelp    = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+)( \S)?`)
)

// commandSurface lists the commands and flags that the help shows, from the given command down.
func commandSurface(t *testing.T, command ...string) []string {
	help, err := exec.Command("athrun", append(command, "--help")...).Output()
	check(t, err)
	name := strings.TrimSpace("command athrun " + strings.Join(command, " "))
	lines := []string{name}
	_, flags, _ := strings.Cut(string(help), "\nFlags:")
	for _, m := range flagInHelp.FindAllStringSubmatch(flags, -1) {
		kind := "a switch"
		if m[3] != "" {
			kind = "takes a value"
		}
		lines = append(lines, fmt.Sprintf("%s %s: %s", name, m[2], kind))
		if m[1] != "" {
			lines = append(lines, fmt.Sprintf("%s %s: %s", name, m[1], m[2]))
		}
	}
	if len(command) == 0 {
		for _, m := range commandInHelp.FindAllStringSubmatch(string(help), -1) {
			lines = append(lines, commandSurface(t, m[1])...)
		}
	}
	return lines
}

// componentSurface lists the component types and what a job file can set in them. Defaults may change.
func componentSurface(t *testing.T) (lines []string) {
	for _, typ := range wiring.Types() {
		if strings.Contains(catalog.Package(typ), "/testdata/") {
			continue
		}
		entry, err := catalog.Describe(typ)
		check(t, err)
		lines = append(lines, fmt.Sprintf("component %s: %s", typ.Name, typ.Kind))
		for _, f := range entry.Fields {
			lines = append(lines, shape("component "+typ.Name+"."+f.Name, f.Type)...)
		}
	}
	return lines
}

func summarySurface() []string { return shape("summary ", reflect.TypeFor[interfaces.Summary]()) }

// shape describes a value as a job file or JSON has it, with a line for each part.
func shape(path string, t reflect.Type) (lines []string) {
	value := reflect.Zero(t)
	fromText := reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return shape(path, t.Elem())
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return []string{path + ": any value"}
	case kind == reflect.Slice || kind == reflect.Array:
		return shape(path+"[]", t.Elem())
	case kind == reflect.Map:
		return shape(path+".*", t.Elem())
	case kind == reflect.Struct:
		for _, f := range reflect.VisibleFields(t) {
			name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
			if name == "" {
				name = f.Name
			}
			if f.IsExported() && !f.Anonymous && name != "-" {
				lines = append(lines, shape(path+"."+name, f.Type)...)
			}
		}
		if fromText {
			lines = append(lines, path+": text")
		}
		return lines
	case kind == reflect.String, kind == reflect.Interface, fromText:
		return []string{path + ": text"}
	case value.CanInt() || value.CanUint() || value.CanFloat():
		return []string{path + ": number"}
	}
	return []string{path + ": " + t.Kind().String()}
}
