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

// options returns NVRTC's options for an architecture, and whether they give machine code and not PTX.
func (c *compiler) options(arch int) (options []string, native bool, err error) {
	known, err := c.target(arch)
	if err != nil {
		return nil, false, err
	}
	// For a GPU newer than NVRTC, the driver finishes the job from PTX.
	target := "sm"
	if known != arch {
		target = "compute"
	}
	options = append([]string{fmt.Sprintf("--gpu-architecture=%s_%d", target, known), "--std=c++17"}, exact...)
	if 100*c.major+c.minor >= 1209 {
		// Otherwise NVRTC goes through the driver to a second cache.
		options = append(options, "--no-cache")
	}
	return options, known == arch, nil
}

// compile gives use the compiled program and NVRTC's log.
func compile[T any](p gpu.Program, options []string, use func(program nvrtc.Program, log string) (T, error)) (none T, err error) {
	program, err := nvrtc.CreateProgram(p.CUDA, p.Name+".cu")
	if err != nil {
		return none, fmt.Errorf("compiling %s: %w", p.Name, err)
	}
	defer func() { _ = program.Destroy() }()
	err = program.Compile(options...)
	log, _ := program.GetLog()
	log = strings.TrimRight(log, "\x00\n")
	if err != nil {
		return none, fmt.Errorf("compiling %s: %w\n%s", p.Name, err, log)
	}
	return use(program, log)
}

// Assemble compiles a program afresh, and returns what the assembler says that each entry point needs.
func Assemble(p gpu.Program, arch int) (report string, err error) {
	c, err := loadNVRTC()
	if err != nil {
		return "", err
	}
	options, native, err := c.options(arch)
	if err != nil {
		return "", err
	}
	if !native {
		return "", fmt.Errorf("NVRTC %d.%d has no machine code for the architecture %d; it has %v", c.major, c.minor, arch, c.archs)
	}
	return compile(p, append(options, "--ptxas-options=-v"), func(_ nvrtc.Program, log string) (string, error) { return log, nil })
}

// Compile returns a program's code for an architecture (90 for compute capability 9.0), from the
// disk cache if it is there. It needs NVRTC but no GPU.
func Compile(p gpu.Program, arch int) ([]byte, error) {
	c, err := loadNVRTC()
	if err != nil {
		return nil, err
	}
	options, native, err := c.options(arch)
	if err != nil {
		return nil, err
	}
	key := append([]string{fmt.Sprintf("nvrtc %d.%d", c.major, c.minor), p.Name, p.CUDA}, options...)
	return codecache.Get(cacheFor(p), key, func() ([]byte, error) {
		return compile(p, options, func(program nvrtc.Program, _ string) ([]byte, error) {
			if native {
				return cubinOf(program)
			}
			ptx, err := program.GetPTX()
			return []byte(ptx), err
		})
	})
}
