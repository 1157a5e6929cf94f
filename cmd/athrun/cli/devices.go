package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/athrun/athrun/core/device"
)

func devicesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "devices",
		Short: "List the GPUs, or say why there are none",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			gpus, why := device.GPUs()
			var text []byte
			if why != nil {
				text = fmt.Appendf(text, "No GPU: %v\n", why)
			}
			for _, g := range gpus {
				text = fmt.Appendf(text, "GPU %d: %s, %d MiB, %d multiprocessors\n", g.ID, g.Name, g.Memory>>20, g.Multiprocessors)
			}
			_, err := command.OutOrStdout().Write(text)
			return err
		},
	}
}
