//go:build !race

package released_test

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/athrun/athrun/internal/testenv"
)

var pinTo = flag.String("pin", "", "write today's surface to this `file`, for a release")

// TestSurface fails if a line that some release pinned is not true today. More lines are welcome.
func TestSurface(t *testing.T) {
	files, _ := filepath.Glob(testenv.Root(t, "testdata", "released", "surface*.txt"))
	var pinned []string
	for _, file := range files {
		text, err := os.ReadFile(file)
		check(t, err)
		pinned = append(pinned, strings.FieldsFunc(string(text), func(r rune) bool { return r == '\r' || r == '\n' })...)
	}
	today := slices.Concat(goSurface(publicPackages(t), pinned), commandSurface(t), componentSurface(t), summarySurface())
	slices.Sort(today)
	today = slices.Compact(today)
	if *pinTo != "" {
		check(t, os.WriteFile(*pinTo, []byte(strings.Join(today, "\n")+"\n"), 0o666))
		return
	}
	if len(pinned) == 0 {
		t.Fatal("nothing is pinned")
	}
	for _, line := range broken(pinned, today) {
		subject, _, _ := strings.Cut(line, ": ")
		now := slices.DeleteFunc(slices.Clone(today), func(l string) bool { return !strings.HasPrefix(l, subject+": ") })
		t.Errorf("this was released, and must stay:\n\t%s\ntoday: %q", line, now)
	}
}

func broken(pinned, today []string) []string {
	return slices.DeleteFunc(slices.Clone(pinned), func(line string) bool { return slices.Contains(today, line) })
}
