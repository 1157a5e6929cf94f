// Withcuda runs a command in the environment in which Go builds athrun for CUDA:
//
//	go run ./cmd/withcuda go test ./...
//
// It finds the toolkit as "athrun build --cuda" does, and sets the build tag cuda.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/athrun/athrun/internal/device/toolkit"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "withcuda:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) == 0 {
		return errors.New("usage: withcuda COMMAND [ARGUMENT...]")
	}
	found, err := toolkit.Find()
	if err != nil {
		return err
	}
	command := exec.Command(args[0], args[1:]...)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	if command.Env, err = found.Env(); err != nil {
		return err
	}
	return command.Run()
}
