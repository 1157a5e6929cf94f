package cli

import (
	"github.com/spf13/cobra"

	"github.com/athrun/athrun/kernel/compiler"
)

func genCommand() *cobra.Command {
	var check bool
	command := &cobra.Command{
		Use:   "gen [packages]",
		Short: "Compile the functions marked //athrun:kernel for the CPU and the GPU",
		RunE:  func(_ *cobra.Command, patterns []string) error { return compiler.Generate(".", patterns, check) },
	}
	command.Flags().BoolVar(&check, "check", false, "write nothing, and fail if generated files are missing or stale")
	return command
}
