package cli

import (
	"github.com/spf13/cobra"

	"github.com/athrun/athrun/cmd/athrun/internal/kernelreport"
)

func kernelsCommand() *cobra.Command {
	var arch int
	command := &cobra.Command{
		Use:   "kernels [NAME...]",
		Short: "Report the registers, stack and shared memory of kernels, and whether they vectorise",
		Long: `Compile this binary's kernels, or those whose names contain a NAME, with NVRTC and with the C
compiler that CC names. It needs no GPU.`,
		RunE: func(command *cobra.Command, names []string) error {
			return kernelreport.Write(command.Context(), command.OutOrStdout(), names, arch)
		},
	}
	command.Flags().IntVar(&arch, "arch", 90, "the GPU's compute capability, such as 80 for 8.0")
	return command
}
