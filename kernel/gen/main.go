// Gen compiles the kernels of Go packages. It is "athrun gen" as a program that
// imports no generated code, so it builds when that code is missing or stale:
//
//	//go:generate go run github.com/athrun/athrun/kernel/gen
//
// Usage:
//
//	gen [--check] [packages]
package main

import (
	"fmt"
	"os"

	"github.com/spf13/pflag"

	"github.com/athrun/athrun/kernel/compiler"
)

func main() {
	check := pflag.Bool("check", false, "write nothing, and fail if generated files are missing or stale")
	pflag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: gen [--check] [packages]")
		pflag.PrintDefaults()
	}
	pflag.Parse()
	if err := compiler.Generate(".", pflag.Args(), *check); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
