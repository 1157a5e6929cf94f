//go:build cuda

package cuda

import (
	"fmt"
	"strings"

	"gorgonia.org/cu/nvrtc"

	"github.com/athrun/athrun/core/device/internal/codecache"
	"github.com/athrun/athrun/internal/gpu"
)

// exact are the options under which a GPU rounds as a CPU does.
var exact = []string{"--fmad=false", "--ftz=false", "--prec-div=true", "--prec-sqrt=true"}

// Compile returns a program's code for an architecture (90 for compute capability 9.0), from the
// disk cache if it is there. It needs NVRTC but no GPU.
func Compile(p gpu.Program, arch int) ([]byte, error) {
	if err := loadNVRTC(); err != nil {
		return nil, err
	}
	major, minor, err := nvrtc.Version()
	if err != nil {
		return nil, fmt.Errorf("asking for NVRTC's version: %w", err)
	}
	// For a GPU newer than NVRTC, the driver finishes the job from PTX.
	known, target := newestArch(arch), "sm"
	if known == 0 {
		return nil, fmt.Errorf("NVRTC %d.%d does not support compute capability %d.%d", major, minor, arch/10, arch%10)
	} else if known != arch {
		target = "compute"
	}
	options := append([]string{fmt.Sprintf("--gpu-architecture=%s_%d", target, known), "--std=c++17"}, exact...)
	if 100*major+minor >= 1209 {
		// Otherwise NVRTC goes through the driver to a second cache.
		options = append(options, "--no-cache")
	}
	key := append([]string{fmt.Sprintf("nvrtc %d.%d", major, minor), p.Name, p.CUDA}, options...)
	return codecache.Get(codecache.Dir(), key, func() ([]byte, error) {
		program, err := nvrtc.CreateProgram(p.CUDA, p.Name+".cu")
		if err != nil {
			return nil, fmt.Errorf("compiling %s: %w", p.Name, err)
		}
		defer func() { _ = program.Destroy() }()
		if err := program.Compile(options...); err != nil {
			log, _ := program.GetLog()
			return nil, fmt.Errorf("compiling %s: %w\n%s", p.Name, err, strings.TrimRight(log, "\x00\n"))
		}
		if known == arch {
			return cubinOf(program)
		}
		ptx, err := program.GetPTX()
		return []byte(ptx), err
	})
}
