package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/athrun/athrun/interfaces"
)

func compareCommand() *cobra.Command {
	command := jobCommand([]string{"ApplicationMgr.CompareDevices=true"}, func(command *cobra.Command, summary *interfaces.Summary) {
		_, _ = fmt.Fprintf(command.ErrOrStderr(), "%d task(s) in %d event(s) gave the same bits on the device and the CPU\n", summary.Tasks.All, summary.Events.Processed)
	})
	command.Use = "compare JOB..."
	command.Short = "Run every kernel task on both the GPU and the CPU, and name the first difference"
	return command
}
