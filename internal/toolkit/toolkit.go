// Package toolkit finds the CUDA toolkit, and makes the environment in which the go command can
// build gorgonia.org/cu against it.
package toolkit

import (
	"cmp"
	"errors"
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

// header goes in front of the toolkit's cuda.h. CUDA 13 points five names at entry points with other
// parameters than cu passes; drivers still export the older ones.
const header = `#pragma once
#include_next <cuda.h>
#if CUDA_VERSION >= 13000
#undef cuCtxCreate
#undef cuMemAdvise
#undef cuMemPrefetchAsync
#undef cuGraphAddDependencies
#undef cuGraphGetEdges
#define cuCtxCreate cuCtxCreate_v2
CUresult cuCtxCreate_v2(CUcontext*, unsigned, CUdevice);
CUresult cuMemAdvise(CUdeviceptr, size_t, CUmem_advise, CUdevice);
CUresult cuMemPrefetchAsync(CUdeviceptr, size_t, CUdevice, CUstream);
CUresult cuGraphAddDependencies(CUgraph, const CUgraphNode*, const CUgraphNode*, size_t);
CUresult cuGraphGetEdges(CUgraph, CUgraphNode*, CUgraphNode*, size_t*);
#endif
`

// Env returns the process's environment with what makes the go command build for CUDA.
func (t Toolkit) Env() ([]string, error) {
	// The folder's name is part of the build cache's key, so it stays the same where it can.
	base, err := os.UserCacheDir()
	dir := filepath.Join(base, "athrun", fmt.Sprintf("cuda-%d.%d", t.Major, t.Minor))
	if err != nil || writeShims(dir) != nil {
		if dir, err = os.MkdirTemp("", "athrun-cuda-"); err == nil {
			err = writeShims(dir)
		}
		if err != nil {
			return nil, fmt.Errorf("writing the CUDA build's header: %w", err)
		}
	}
	settings, err := exec.Command("go", "env", "CGO_CFLAGS", "CGO_LDFLAGS", "GOFLAGS").Output()
	if err != nil {
		return nil, fmt.Errorf("running the go command: %w", err)
	}
	old := append(strings.Split(string(settings), "\n"), "", "")
	flags := old[2] + " -tags=cuda"
	if strings.Contains(old[2], "-tags=") {
		flags = strings.Replace(old[2], "-tags=", "-tags=cuda,", 1)
	}
	include := fmt.Sprintf(`"-I%s"`, t.Include)
	if t.Include == "/usr/include" {
		include = ""
	}
	return append(os.Environ(), "CGO_ENABLED=1", "GOFLAGS="+flags,
		fmt.Sprintf(`CGO_CFLAGS="-I%s" %s -Wno-deprecated-declarations %s`, dir, include, old[0]),
		fmt.Sprintf(`CGO_LDFLAGS="-L%s" -Wl,-z,lazy %s`, dir, old[1])), nil
}

// writeShims writes the header, and empty archives that satisfy cu's -lcuda and -lnvrtc, so that the
// binary needs neither library to start.
func writeShims(dir string) error {
	err := os.MkdirAll(dir, 0o777)
	for name, text := range map[string]string{"cuda.h": header, "libcuda.a": "!<arch>\n", "libnvrtc.a": "!<arch>\n"} {
		if old, _ := os.ReadFile(filepath.Join(dir, name)); string(old) != text {
			err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
		}
	}
	return err
}
