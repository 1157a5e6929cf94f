package toolkit

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/athrun/athrun/internal/safefile"
)

// header goes in front of the toolkit's cuda.h. Newer toolkits point some names at entry points that
// CUDA 12's drivers lack, or that take other parameters than cu passes. Every driver exports the older
// ones.
const header = `#pragma once
#include_next <cuda.h>
#undef cuDeviceGetUuid
#undef cuEventElapsedTime
CUresult cuDeviceGetUuid(CUuuid*, CUdevice);
CUresult cuEventElapsedTime(float*, CUevent, CUevent);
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

const (
	emptyArchive = "!<arch>\n"
	// linkerOptions is the file of options that leave CUDA's functions, and no others, to be found at run time.
	linkerOptions = "linker-options"
)

// Env returns the process's environment with what makes the go command build for CUDA.
func (t Toolkit) Env() ([]string, error) {
	dir, err := t.shimFolder()
	if err != nil {
		return nil, fmt.Errorf("preparing the CUDA build: %w", err)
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
	// Of the linkers, only GNU ld can excuse symbols one by one.
	return append(os.Environ(), "CGO_ENABLED=1", "GOFLAGS="+flags,
		fmt.Sprintf(`CGO_CFLAGS="-I%s" %s -Wno-deprecated-declarations %s`, dir, include, old[0]),
		fmt.Sprintf(`CGO_LDFLAGS="-L%s" -Wl,-z,lazy "-Wl,@%s" %s -fuse-ld=bfd`, dir, filepath.Join(dir, linkerOptions), old[1])), nil
}

// shimFolder returns a folder with the header, the linker's options, and empty archives that satisfy
// cu's -lcuda and -lnvrtc, so that the binary needs neither library to start.
func (t Toolkit) shimFolder() (string, error) {
	functions, err := t.functions()
	if err != nil {
		return "", err
	}
	var options strings.Builder
	for _, name := range functions {
		fmt.Fprintf(&options, "--ignore-unresolved-symbol=%s\n", name)
	}
	shims := map[string]string{"cuda.h": header, linkerOptions: options.String(), "libcuda.a": emptyArchive, "libnvrtc.a": emptyArchive}

	// Go's build cache sees the folder's name and not its files, so the name changes just when they do.
	sum := sha256.Sum256(fmt.Append(nil, shims))
	base, err := os.UserCacheDir()
	dir := filepath.Join(base, "athrun", fmt.Sprintf("cuda-%d.%d-%x", t.Major, t.Minor, sum[:4]))
	if err == nil && !strings.Contains(dir, ",") && writeFiles(dir, shims) == nil { // -Wl splits at commas
		return dir, nil
	}
	dir, err = os.MkdirTemp("", "athrun-cuda-")
	if err != nil {
		return "", err
	}
	return dir, writeFiles(dir, shims)
}

// functions lists the names of the driver's and NVRTC's functions that the headers mention.
func (t Toolkit) functions() ([]string, error) {
	text := header
	for _, name := range []string{"cuda.h", "nvrtc.h"} {
		contents, err := os.ReadFile(filepath.Join(t.Include, name))
		if err != nil {
			return nil, err
		}
		text += string(contents)
	}
	names := regexp.MustCompile(`\b(cu|nvrtc)[A-Z]\w*`).FindAllString(text, -1)
	names = append(names, "cuProfilerStart", "cuProfilerStop") // their header is packaged apart
	slices.Sort(names)
	return slices.Compact(names), nil
}

func writeFiles(dir string, files map[string]string) error {
	err := os.MkdirAll(dir, 0o777)
	for name, text := range files {
		path := filepath.Join(dir, name)
		if old, _ := os.ReadFile(path); string(old) != text {
			err = errors.Join(err, safefile.WriteFile(path, []byte(text), 0o666))
		}
	}
	return err
}
