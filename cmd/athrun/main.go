// Athrun runs event-processing jobs. This binary has the standard services and the examples; one
// with your own components is this file with other imports.
package main

import (
	"github.com/athrun/athrun/cmd/athrun/cli"
	_ "github.com/athrun/athrun/examples/adl"
	_ "github.com/athrun/athrun/examples/dimuon"
	_ "github.com/athrun/athrun/examples/linear_transform"
	_ "github.com/athrun/athrun/examples/tracking"
)

func main() { cli.Main() }
