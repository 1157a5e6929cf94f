// Package toolkit finds the CUDA toolkit, and makes the environment in which the go command can
// build gorgonia.org/cu against it.
package toolkit

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// roots lists the folders that may hold a toolkit, best first. CUDA_HOME, if set, is the only one.
func roots() []string {
	if home := cmp.Or(os.Getenv("CUDA_HOME"), os.Getenv("CUDA_PATH")); home != "" {
		return []string{home}
	}
	var roots []string
	if nvcc, err := exec.LookPath("nvcc"); err == nil {
		roots = append(roots, filepath.Dir(filepath.Dir(nvcc)))
	}
	if conda := os.Getenv("CONDA_PREFIX"); conda != "" {
		roots = append(roots, conda)
	}
	versioned, _ := filepath.Glob("/usr/local/cuda-*")
	slices.Reverse(versioned)
	return slices.Concat(roots, []string{"/usr/local/cuda", "/opt/cuda"}, versioned, []string{"/usr"})
}

func below(subfolders ...string) (dirs []string) {
	for _, root := range roots() {
		targets, _ := filepath.Glob(filepath.Join(root, "targets", "*-linux"))
		for _, base := range append(targets, root) {
			for _, sub := range subfolders {
				dirs = append(dirs, filepath.Join(base, sub))
			}
		}
	}
	return dirs
}

// LibraryDirs lists the folders that may hold NVRTC.
func LibraryDirs() []string { return below("lib64", "lib") }

// Toolkit is a set of CUDA headers.
type Toolkit struct {
	Include      string
	Major, Minor int
}

// Find returns the first toolkit of CUDA 12 or 13.
func Find() (Toolkit, error) {
	version := regexp.MustCompile(`#define\s+CUDA_VERSION\s+(\d+)`)
	var rejected []string
	for _, dir := range below("include") {
		header, _ := os.ReadFile(filepath.Join(dir, "cuda.h"))
		match := version.FindSubmatch(header)
		if match == nil {
			continue
		}
		number, _ := strconv.Atoi(string(match[1]))
		t := Toolkit{Include: dir, Major: number / 1000, Minor: number % 1000 / 10}
		if t.Major != 12 && t.Major != 13 {
			rejected = append(rejected, fmt.Sprintf("; %s is CUDA %d.%d", dir, t.Major, t.Minor))
		} else if _, err := os.Stat(filepath.Join(dir, "nvrtc.h")); err != nil {
			rejected = append(rejected, fmt.Sprintf("; %s lacks nvrtc.h", dir))
		} else {
			return t, nil
		}
	}
	return Toolkit{}, fmt.Errorf("no CUDA 12 or 13 toolkit (cuda.h and nvrtc.h) in %s%s; set CUDA_HOME", strings.Join(roots(), ", "), strings.Join(rejected, ""))
}
