package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/athrun/athrun/cmd/athrun/internal/project"
)

func newCommand() *cobra.Command {
	var module project.Module
	command := &cobra.Command{
		Use:   "new DIR",
		Short: "Make a Go module with algorithms, tests and job.yaml, for reconstruction or an analysis",
		Long: `Make a Go module with algorithms, tests and job.yaml. There are two templates, and neither needs an input file:

  reconstruction   a kernel that runs on a GPU or the CPU
  analysis         samples, a weight, a systematic variation and a stacked plot`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, dirs []string) error {
			module.Dir = dirs[0]
			if err := project.New(command.Context(), module, command.ErrOrStderr()); err != nil {
				return err
			}
			_, err := fmt.Fprintf(command.OutOrStdout(), "Made a module in %s. Next, in that folder:\n\n  %s\n", module.Dir, strings.Join(module.NextCommands(), "\n  "))
			return err
		},
	}
	command.Flags().StringVar(&module.Framework, "framework", "", "depend on the checkout of athrun at `PATH`, not on this binary's version")
	command.Flags().StringVar(&module.Path, "module", "", "the module's import `PATH`; by default example.com/ and the folder's name")
	command.Flags().StringVar(&module.Template, "template", project.Templates[0], "start from the template `NAME`: "+strings.Join(project.Templates, " or "))
	_ = command.RegisterFlagCompletionFunc("template", cobra.FixedCompletions(project.Templates, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	return command
}

func buildCommand() *cobra.Command {
	var binary project.Binary
	command := &cobra.Command{
		Use:   "build",
		Short: "Compile the kernels of this module and write ./athrun with its packages linked in",
		Long: `Compile the kernels of this module and write ./athrun with its packages linked in.

In athrun's own checkout, or outside any module, the binary has the examples and their jobs instead.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return project.Build(command.Context(), binary, command.ErrOrStderr())
		},
	}
	flags := command.Flags()
	flags.BoolVar(&binary.CUDA, "cuda", false, "build for GPUs, with the CUDA 12 or 13 toolkit at CUDA_HOME or in the usual places")
	flags.StringVarP(&binary.Output, "output", "o", "athrun", "write the binary to `FILE`")
	flags.StringArrayVar(&binary.With, "with", nil, "also link `PKG[@VERSION]`, or the package in a folder such as ../other; repeatable")
	flags.StringVar(&binary.Framework, "framework", "", "outside a module, build from the checkout at `PATH`, not this binary's version")
	return command
}
