// Package testenv finds what some tests need beyond Go. A test skips when it is absent, except
// under CI, where only a missing GPU excuses it.
package testenv

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Missing skips the test for the given reason, or fails it under CI.
func Missing(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}

// NoGPU skips a test that needs a GPU, or fails it when ATHRUN_TEST_GPU says that there is one.
func NoGPU(t testing.TB, why error) {
	t.Helper()
	if os.Getenv("ATHRUN_TEST_GPU") != "" {
		t.Fatalf("needs a GPU: %v", why)
	}
	t.Skipf("needs a GPU: %v", why)
}

// RunSeeded is a TestMain under which rapid's property tests draw the same cases every time, unless
// -rapid.seed asks for others.
func RunSeeded(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

// Root returns the path of a file in the checkout.
func Root(t testing.TB, elem ...string) string {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return filepath.Join(append([]string{dir}, elem...)...)
		}
		if filepath.Dir(dir) == dir {
			t.Fatal("the test does not run inside the checkout")
		}
		dir = filepath.Dir(dir)
	}
}

// Shared returns the path of a file in the folder of reference material beside the checkout.
func Shared(t testing.TB, elem ...string) string {
	t.Helper()
	path := Root(t, append([]string{"..", "shared"}, elem...)...)
	if _, err := os.Stat(path); err != nil {
		Missing(t, "needs ../shared/%s beside the checkout", filepath.Join(elem...))
	}
	return path
}

// Program returns the path of a program on PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, "needs %s on PATH", name)
	}
	return path
}

// ROOT returns a command for a program in the installation of ROOT that ATHRUN_TEST_ROOT names.
func ROOT(t testing.TB, program string, args ...string) *exec.Cmd {
	t.Helper()
	prefix := os.Getenv("ATHRUN_TEST_ROOT")
	if prefix == "" {
		Missing(t, "needs ATHRUN_TEST_ROOT, the prefix of a ROOT 6.40 with hadd and python in bin")
	}
	bin := filepath.Join(prefix, "bin")
	command := exec.Command(filepath.Join(bin, program), args...)
	// ROOT's interpreter looks for the compiler that came with it.
	command.Env = append(os.Environ(), "PATH="+bin+string(filepath.ListSeparator)+os.Getenv("PATH"))
	return command
}

// Python returns a command for the Python that ATHRUN_TEST_PYTHON names. It leaves no bytecode behind.
func Python(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	python := os.Getenv("ATHRUN_TEST_PYTHON")
	if python == "" {
		Missing(t, "needs ATHRUN_TEST_PYTHON, a Python with uproot and pyarrow")
	}
	return exec.Command(python, append([]string{"-B"}, args...)...)
}
