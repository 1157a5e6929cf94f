//go:build cuda

package cuda

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"gorgonia.org/cu"

	"github.com/athrun/athrun/internal/device/toolkit"
)

// compiler is one NVRTC library.
type compiler struct {
	path         string
	major, minor int
	archs        []int // 90 for compute capability 9.0
}

// target returns the newest architecture that the compiler knows and a GPU of arch can run.
func (c *compiler) target(arch int) (int, error) {
	newest := 0
	for _, known := range c.archs {
		if known <= arch {
			newest = max(newest, known)
		}
	}
	if newest == 0 {
		return 0, fmt.Errorf("NVRTC %d.%d does not support compute capability %d.%d; point CUDA_HOME or ATHRUN_NVRTC at an older one", c.major, c.minor, arch/10, arch%10)
	}
	return newest, nil
}

// serves counts the GPUs that the compiler can compile for.
func (c *compiler) serves(gpus []*driver) (n int) {
	for _, d := range gpus {
		if _, err := c.target(d.arch); err == nil {
			n++
		}
	}
	return n
}

// loadNVRTC must have succeeded before anything in cu's nvrtc package is called. A process has one NVRTC.
var loadNVRTC = sync.OnceValues(func() (*compiler, error) {
	c, err := chooseCompiler()
	if err != nil {
		return nil, err
	}
	// NVRTC asks for this one by name, and the loader may not know the folder.
	if dir, _ := filepath.Split(c.path); dir != "" {
		builtins := filepath.Join(dir, fmt.Sprintf("libnvrtc-builtins.so.%d.%d", c.major, c.minor))
		_ = loadLibrary(builtins) // if it is nowhere, the first compilation says so
	}
	return c, loadLibrary(c.path)
})

// chooseCompiler returns the first NVRTC that serves every GPU, or else the one that serves most.
func chooseCompiler() (*compiler, error) {
	// A driver loads machine code only from a toolkit that is no newer than its own major version.
	names, driverMajor := []string{"libnvrtc.so.13", "libnvrtc.so.12"}, 0
	if loadDriver() == nil {
		driverMajor = cu.Version() / 1000
	}
	if driverMajor == 12 {
		names = names[1:]
	}
	if path := os.Getenv("ATHRUN_NVRTC"); path != "" {
		c, err := openCompiler(path)
		if err != nil {
			return nil, fmt.Errorf("no NVRTC at ATHRUN_NVRTC: %w", err)
		}
		if driverMajor > 0 && c.major > driverMajor {
			return nil, fmt.Errorf("ATHRUN_NVRTC is NVRTC %d, whose code a driver for CUDA %d cannot load", c.major, driverMajor)
		}
		return c, nil
	}
	gpus, _ := inspectAll() // compiling needs no GPU
	var best *compiler
	for _, dir := range append(toolkit.LibraryDirs(), "") {
		for _, name := range names {
			c, err := openCompiler(filepath.Join(dir, name))
			switch {
			case err != nil:
			case c.serves(gpus) == len(gpus):
				return c, nil
			case best == nil || c.serves(gpus) > best.serves(gpus):
				best = c
			}
		}
	}
	if best == nil {
		return nil, errors.New("no NVRTC to compile kernels with: " + names[0] + " is not in the library path or a CUDA toolkit; set CUDA_HOME or ATHRUN_NVRTC")
	}
	return best, nil
}
