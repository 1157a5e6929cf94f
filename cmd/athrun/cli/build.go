package cli

import (
	"fmt"
	"os/exec"

	"github.com/spf13/cobra"

	"github.com/athrun/athrun/internal/appmgr"
	"github.com/athrun/athrun/internal/toolkit"
)

func init() { commands = append(commands, buildCommand) }

func buildCommand() *cobra.Command {
	command := &cobra.Command{Use: "build", Short: "Build ./athrun from the checkout, for the CPU or for GPUs", Args: cobra.NoArgs}
	cuda := command.Flags().Bool("cuda", false, "build for GPUs, with the CUDA 12 or 13 toolkit at CUDA_HOME or in the usual places")
	output := command.Flags().StringP("output", "o", "athrun", "write the binary to `FILE`")
	command.RunE = func(command *cobra.Command, _ []string) error {
		build := exec.CommandContext(command.Context(), "go", "build", "-o", *output, "github.com/athrun/athrun/cmd/athrun")
		build.Stdout, build.Stderr = command.OutOrStdout(), command.ErrOrStderr()
		if *cuda {
			found, err := toolkit.Find()
			if err != nil {
				return appmgr.Refuse(err)
			}
			_, _ = fmt.Fprintf(build.Stderr, "Building with CUDA %d.%d from %s\n", found.Major, found.Minor, found.Include)
			if build.Env, err = found.Env(); err != nil {
				return err
			}
		}
		if err := build.Run(); err != nil {
			return fmt.Errorf("go build: %w", err)
		}
		return nil
	}
	return command
}
