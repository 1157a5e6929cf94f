// Package joboptions builds the job files in this folder, and the examples that they run, into a
// binary, which can then run them by name. Import it for its effect.
package joboptions

import (
	"embed"

	// The components that the jobs name.
	_ "github.com/athrun/athrun/examples/adl"
	_ "github.com/athrun/athrun/examples/clue"
	_ "github.com/athrun/athrun/examples/dimuon"
	_ "github.com/athrun/athrun/examples/jet_tagging"
	_ "github.com/athrun/athrun/examples/linear_transform"
	_ "github.com/athrun/athrun/examples/links"
	_ "github.com/athrun/athrun/examples/muon_scale"
	_ "github.com/athrun/athrun/examples/tiled_gemm"
	_ "github.com/athrun/athrun/examples/tracking"
	_ "github.com/athrun/athrun/examples/ttbar"
	options "github.com/athrun/athrun/internal/job/joboptions"
)

//go:embed *.yaml *.opts
var files embed.FS

func init() { options.Ship(files) }
