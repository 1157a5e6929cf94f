package cli

import (
	"errors"
	"fmt"
	"os"
	"runtime/pprof"

	"github.com/athrun/athrun/internal/appmgr"
)

// withProfile writes a CPU profile of run to path, unless that is empty.
func withProfile(path string, run func() error) error {
	if path == "" {
		return run()
	}
	file, err := os.Create(path)
	if err == nil {
		err = pprof.StartCPUProfile(file)
	}
	if err != nil {
		return appmgr.Refuse(fmt.Errorf("writing the CPU profile: %w", err))
	}
	err = run()
	pprof.StopCPUProfile()
	return errors.Join(err, file.Close())
}
