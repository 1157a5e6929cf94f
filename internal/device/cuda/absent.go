//go:build !cuda

package cuda

import (
	"errors"

	"github.com/athrun/athrun/internal/device/gpu"
)

var errAbsent = errors.New("this binary was built without CUDA; 'athrun build --cuda' makes one with it")

// List says why there are no GPUs.
func List() ([]gpu.Info, error) { return nil, errAbsent }

// Open says the same.
func Open(int) (gpu.Driver, error) { return nil, errAbsent }

// Assemble says the same.
func Assemble(gpu.Program, int) (string, error) { return "", errAbsent }
