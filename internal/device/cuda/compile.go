//go:build cuda

package cuda

import (
	"fmt"
	"strings"

	"gorgonia.org/cu/nvrtc"

	"github.com/athrun/athrun/internal/device/codecache"
	"github.com/athrun/athrun/internal/device/gpu"
)

// exact are the options under which a GPU rounds as a CPU does.
var exact = []string{"--fmad=false", "--ftz=false", "--prec-div=true", "--prec-sqrt=true"}

// cacheFor returns the cache's folder, or none for a source that may include a file: NVRTC does not
// say which files it read, so a key could not cover them. The word counts anywhere, which errs on the
// safe side and needs no preprocessor.
func cacheFor(p gpu.Program) string {
	unwrap := strings.NewReplacer("\\\n", "", "\\\r\n", "")
	if !p.SelfContained && strings.Contains(unwrap.Replace(p.CUDA), "include") {
		return ""
	}
	return codecache.Dir()
}

// Compile returns a program's code for an architecture (90 for compute capability 9.0), from the
// disk cache if it is there. It needs NVRTC but no GPU.
func Compile(p gpu.Program, arch int) ([]byte, error) {
	c, err := loadNVRTC()
	if err != nil {
		return nil, err
	}
	known, err := c.target(arch)
	if err != nil {
		return nil, err
	}
	// For a GPU newer than NVRTC, the driver finishes the job from PTX.
	target := "sm"
	if known != arch {
		target = "compute"
	}
	options := append([]string{fmt.Sprintf("--gpu-architecture=%s_%d", target, known), "--std=c++17"}, exact...)
	if 100*c.major+c.minor >= 1209 {
		// Otherwise NVRTC goes through the driver to a second cache.
		options = append(options, "--no-cache")
	}
	key := append([]string{fmt.Sprintf("nvrtc %d.%d", c.major, c.minor), p.Name, p.CUDA}, options...)
	return codecache.Get(cacheFor(p), key, func() ([]byte, error) {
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
