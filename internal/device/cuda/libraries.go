//go:build cuda

package cuda

import (
	"fmt"
	"os"
	"sync"

	"gorgonia.org/cu"
)

// loadDriver must have succeeded before anything in cu is called.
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
