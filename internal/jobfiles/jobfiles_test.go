//go:build unix

package jobfiles

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want an error with %q", err, part)
	}
}

// tree maps everything below the working directory to what it holds.
func tree(t *testing.T) map[string]string {
	t.Helper()
	all := map[string]string{}
	check(t, filepath.WalkDir(".", func(path string, e fs.DirEntry, err error) error {
		all[path] = ""
		if err == nil && e.Type().IsRegular() {
			text, _ := os.ReadFile(path)
			all[path] = string(text)
		}
		return err
	}))
	return all
}

func output(name string) *Output {
	return NewOutput("Writer", name, func(file *os.File) error { return saying(name)(file) })
}

func saying(text string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	}
}

func writing(names ...string) *Registry {
	r := new(Registry)
	for _, name := range names {
		r.AddOutput(output(name))
	}
	return r
}

// spellings makes links in a new working directory, and returns other names of data/file.
func spellings(t *testing.T) []string {
	here := t.TempDir()
	t.Chdir(here)
	check(t, os.MkdirAll("data/deep", 0o777))
	check(t, os.Symlink("data/file", "soft"))
	check(t, os.Symlink(filepath.Join(here, "soft"), "twice"))
	check(t, os.Symlink("data", "folder"))
	check(t, os.Symlink("data/deep", "deep"))
	return []string{"data/file", "./data//file", here + "/data/file", "soft", "twice", "folder/file", "new/../data/file", here + "/deep/../file"}
}

func TestNothingReplacesAnInputUnderAnyName(t *testing.T) {
	names := append(spellings(t), "hard")
	check(t, os.WriteFile("data/file", []byte("events"), 0o666))
	check(t, os.Link("data/file", "hard"))
	before := tree(t)
	for _, read := range []string{"data/file", "twice", "hard"} {
		for _, name := range names {
			r := writing("innocent", name)
			r.Reads(Input, "https://example.invalid/a", read)
			wantError(t, r.Claim("."), "it is also an input")

			r, report := writing("innocent"), NewReport("--trace", name, Format{Openings: []string{"events"}})
			r.Reads(Input, read)
			r.AddReports(report)
			wantError(t, r.Claim("."), "--trace cannot write "+name+": it is also an input")
			check(t, report.Write(saying("trace")))
		}
	}
	if after := tree(t); !maps.Equal(before, after) {
		t.Errorf("%v has become %v", before, after)
	}
}

func TestAFileHasOneWriterUnderAnyName(t *testing.T) {
	names := spellings(t)
	for _, exists := range []bool{false, true} {
		if exists {
			check(t, os.WriteFile("data/file", nil, 0o666))
		}
		for _, name := range names {
			wantError(t, writing("data/file", name).Check("."), "Writer writes it too")
			r := writing("data/file")
			r.AddReports(NewReport("--trace", name, Format{}))
			wantError(t, r.Check("."), "Writer writes it too")
		}
	}
	running := writing("file")
	check(t, running.Claim("data"))
	for _, name := range names[5:] {
		wantError(t, writing("other", name).Claim("."), "another job is writing it")
		wantError(t, Begin(NewReport("--trace", name, Format{})), "another job is writing it")
	}
	running.Release()
	next := writing("other", "soft")
	check(t, next.Claim("."))
	next.Release()
}

func TestHardLinksPartOnlyWhenReplaced(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.WriteFile("a", nil, 0o666))
	check(t, os.Link("a", "b"))
	r := writing("a")
	r.AddReports(NewReport("--trace", "b", Format{}))
	wantError(t, r.Check("."), "Writer writes it too")

	r = writing("a", "b")
	check(t, r.Claim("."))
	check(t, r.Publish())
	r.Release()
	if got := fmt.Sprint(tree(t)); got != "map[.: a:a b:b]" {
		t.Error(got)
	}
}

func TestImpossibleOutputs(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.Symlink("absent/../loop", "loop"))
	wantError(t, writing("a", "a/b/c").Check("."), "its folder is another output")
	wantError(t, writing("a/b/c", "a").Check("."), "it is the folder of another output")
	wantError(t, writing("loop").Check("."), "too many links")
	wantError(t, writing(strings.Repeat("n", 250)).Check("."), "too long")
	wantError(t, writing(os.DevNull).Check("."), "not a plain file")

	late := new(Registry)
	check(t, late.Claim("."))
	late.AddOutput(output("late"))
	wantError(t, late.Publish(), "add it in Initialize")
}

func TestOutputsArePublishedTogetherAndThroughLinks(t *testing.T) {
	spellings(t)
	before := tree(t)
	r := writing("soft", "plot")
	r.AddOutput(NewOutput("Spoiler", "last", func(*os.File) error { return errors.New("broken") }))
	check(t, r.Claim("."))
	wantError(t, r.Publish(), "Spoiler cannot write last: broken")
	r.Release()
	if after := tree(t); !maps.Equal(before, after) {
		t.Errorf("%v has become %v", before, after)
	}

	r = writing("soft")
	check(t, r.Claim("."))
	check(t, r.Publish())
	r.Release()
	if after := tree(t); after["data/file"] != "soft" || len(after) != len(before)+1 {
		t.Errorf("%v has become %v", before, after)
	}
}

func TestADeadJobStopsNoOneAndIsClearedAway(t *testing.T) {
	t.Chdir(t.TempDir())
	dead := writing("a", "b")
	check(t, dead.Claim("."))
	check(t, dead.claims[0].Close())
	check(t, os.WriteFile(".a.0123abcd.partial", nil, 0o666))
	check(t, os.WriteFile(".b.0123abcd.partial", nil, 0o666))
	r := writing("a")
	check(t, r.Claim("."))
	r.Release()
	if got := fmt.Sprint(tree(t)); got != "map[.: .b.0123abcd.partial:]" {
		t.Error(got)
	}
}

func TestJobsThatStartTogetherNeverBothWin(t *testing.T) {
	dir, won := t.TempDir(), 0
	for range 5 {
		jobs := []*Registry{writing("a", "shared"), writing("shared", "b"), writing("c")}
		errs := make([]error, len(jobs))
		var group sync.WaitGroup
		for i, r := range jobs {
			group.Go(func() { errs[i] = r.Claim(dir) })
		}
		group.Wait()
		if errs[0] == nil && errs[1] == nil || errs[2] != nil {
			t.Errorf("the jobs got %v", errs)
		}
		if errs[0] == nil || errs[1] == nil {
			won++
		}
		for _, r := range jobs {
			r.Release()
		}
	}
	if won == 0 {
		t.Error("neither ever went ahead")
	}
}

func TestAReportOfAJobThatNeverStartedReplacesOnlyItsKind(t *testing.T) {
	t.Chdir(t.TempDir())
	format := Format{Openings: []string{"report"}, Unfinished: []byte("report to come")}
	for old, want := range map[string]string{"": "new", "report of yesterday": "new", "a mask": "a mask"} {
		check(t, os.WriteFile("file", []byte(old), 0o666))
		err := NewReport("--report", "file", format).Write(saying("new"))
		if got := tree(t); got["file"] != want || len(got) != 2 || (err == nil) != (want == "new") {
			t.Errorf("%q has become %v: %v", old, got, err)
		}
	}

	check(t, os.WriteFile("file", []byte("notes"), 0o666))
	r, report := new(Registry), NewReport("--report", "file", format)
	r.AddReports(report)
	check(t, r.Claim("."))
	wantError(t, NewReport("--report", "file", format).Write(saying("a rival's")), "another job is writing it")
	if got := tree(t)["file"]; got != "report to come" {
		t.Errorf("during the job the file holds %q", got)
	}
	check(t, report.Write(saying("new")))
	if got := fmt.Sprint(tree(t)); got != "map[.: file:new]" {
		t.Error(got)
	}
}
