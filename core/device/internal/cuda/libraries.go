//go:build cuda

package cuda

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"gorgonia.org/cu"

	"github.com/athrun/athrun/internal/toolkit"
)

// Nothing in cu or its nvrtc package may be called before the matching one of these has succeeded.

var loadDriver = sync.OnceValue(func() error {
	if err := loadLibrary("libcuda.so.1"); err != nil {
		return fmt.Errorf("no NVIDIA driver: %w", err)
	}
	if err := initDriver(); err != nil {
		if visible, set := os.LookupEnv("CUDA_VISIBLE_DEVICES"); set {
			return fmt.Errorf("the NVIDIA driver says: %w; CUDA_VISIBLE_DEVICES is %q", err, visible)
		}
		return fmt.Errorf("the NVIDIA driver says: %w", err)
	}
	if version := cu.Version(); version < 12000 {
		return fmt.Errorf("the NVIDIA driver supports CUDA %d.%d, and athrun needs 12 or later", version/1000, version%1000/10)
	}
	return nil
})

var loadNVRTC = sync.OnceValue(func() error {
	if path := os.Getenv("ATHRUN_NVRTC"); path != "" {
		if err := loadLibrary(path); err != nil {
			return fmt.Errorf("no NVRTC at ATHRUN_NVRTC: %w", err)
		}
		return nil
	}
	// A driver loads machine code only from a toolkit that is no newer than its own major version.
	names := []string{"libnvrtc.so.13", "libnvrtc.so.12"}
	if loadDriver() == nil && cu.Version() < 13000 {
		names = names[1:]
	}
	for _, dir := range append(toolkit.LibraryDirs(), "") {
		for _, name := range names {
			if loadLibrary(filepath.Join(dir, name)) == nil {
				// NVRTC asks for this one by name, and the loader may not know the folder.
				if builtins, _ := filepath.Glob(filepath.Join(dir, "libnvrtc-builtins"+name[len("libnvrtc"):]+".*")); dir != "" && len(builtins) > 0 {
					return loadLibrary(builtins[0])
				}
				return nil
			}
		}
	}
	return errors.New("no NVRTC to compile kernels with: " + names[0] + " is not in the library path or a CUDA toolkit; set CUDA_HOME or ATHRUN_NVRTC")
})
