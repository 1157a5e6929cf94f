package main

import (
	"flag"
	"log"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
)

// The flags of go test that are handed on. Those such as CC and CGO_ENABLED are in the environment.
var (
	buildFlags = []string{"-race", "-asan", "-msan", "-tags", "-trimpath"}
	testFlags  = []string{"bench", "benchmem", "benchtime", "count", "cpu", "failfast", "list", "run", "short", "skip", "timeout"}
)

// TestMain runs the tests of kernel/testdata in place of its own. Go does not cache the result of a test that
// never calls m.Run, which is right: only the inner go test knows what those tests depend on, and it caches them.
func TestMain(*testing.M) {
	flag.Parse()
	args := []string{"go", "test"}
	build, ok := debug.ReadBuildInfo()
	if !ok {
		log.Fatal("the test does not know how it was built")
	}
	for _, setting := range build.Settings {
		if slices.Contains(buildFlags, setting.Key) {
			args = append(args, setting.Key+"="+setting.Value)
		}
	}
	flag.Visit(func(f *flag.Flag) {
		if name := strings.TrimPrefix(f.Name, "test."); slices.Contains(testFlags, name) {
			args = append(args, "-"+name+"="+f.Value.String())
		}
	})
	if testing.Verbose() {
		args = append(args, "-v")
	}
	patterns, err := fixtures()
	if err != nil || len(patterns) == 0 {
		log.Fatalf("found no packages in kernel/testdata: %v", err)
	}
	if err := run(append(args, patterns...)); err != nil {
		log.Fatal(err)
	}
}
