// Package glob matches the names of products and histograms. They are not paths, so * also matches
// a slash.
package glob

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/athrun/athrun/internal/suggest"
)

// Pattern is a name in which *, ? and [a-z] stand for other characters.
type Pattern string

func hideSlashes(s string) string { return strings.ReplaceAll(s, "/", "\x00") }

// UnmarshalText refuses a malformed pattern.
func (p *Pattern) UnmarshalText(text []byte) error {
	if _, err := path.Match(hideSlashes(string(text)), ""); err != nil {
		return fmt.Errorf("want a name or a glob with *, ? and [a-z], got %q", text)
	}
	*p = Pattern(text)
	return nil
}

// Matches reports whether the whole name fits the pattern.
func (p Pattern) Matches(name string) bool {
	ok, _ := path.Match(hideSlashes(string(p)), hideSlashes(name))
	return ok || string(p) == name
}

// Suggest offers a name for a pattern that matched none.
func (p Pattern) Suggest(names []string) string { return suggest.Nearest(string(p), names) }

// Any reports whether one of the patterns matches the name.
func Any(patterns []Pattern, name string) bool {
	return slices.ContainsFunc(patterns, func(p Pattern) bool { return p.Matches(name) })
}
