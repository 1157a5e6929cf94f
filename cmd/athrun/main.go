// Athrun runs event-processing jobs. This binary has the standard services, the examples and their
// jobs; "athrun build" makes one with your own components, which is this file with other imports.
package main

import (
	"github.com/athrun/athrun/cmd/athrun/cli"
	_ "github.com/athrun/athrun/joboptions"
)

func main() { cli.Main() }
