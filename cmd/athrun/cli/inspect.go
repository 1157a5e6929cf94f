package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/athrun/athrun/cmd/athrun/internal/inspect"
	"github.com/athrun/athrun/internal/guard"
)

func inspectCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "inspect FILE...",
		Short: "List a data file's entries, columns and types, and its provenance; or a model's tensors and engine",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(c *cobra.Command, files []string) error {
			var errs []error
			for i, file := range files {
				if i > 0 {
					fmt.Fprintln(c.OutOrStdout())
				}
				errs = append(errs, inspect.File(c.Context(), c.OutOrStdout(), file))
			}
			return guard.Refuse(errors.Join(errs...))
		},
	}
}
