package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/job/appmgr"
	"github.com/athrun/athrun/internal/job/catalog"
	"github.com/athrun/athrun/internal/job/joboptions"
	"github.com/athrun/athrun/internal/job/resolve"
	"github.com/athrun/athrun/internal/wiring"
)

func listCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "list [algorithms|services|tools|jobs]",
		Short:     "List the component types and the jobs in this binary",
		ValidArgs: []string{"algorithms", "services", "tools", "jobs"},
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		RunE: func(command *cobra.Command, only []string) error {
			rows := map[string][][]string{}
			for _, t := range wiring.Types() {
				group := string(t.Kind) + "s"
				rows[group] = append(rows[group], []string{t.Name, catalog.Summary(t)})
			}
			for _, job := range joboptions.ShippedJobs() {
				rows["jobs"] = append(rows["jobs"], []string{job.Name, job.Summary})
			}
			if slices.Equal(only, []string{"jobs"}) && rows["jobs"] == nil {
				rows["jobs"] = [][]string{{"none:", joboptions.NoneShipped}}
			}
			var sections []string
			for _, group := range command.ValidArgs {
				if len(only) == 0 && len(rows[group]) > 0 || len(only) > 0 && only[0] == group {
					sections = append(sections, strings.ToUpper(group[:1])+group[1:]+":\n"+catalog.Columns(rows[group]))
				}
			}
			_, err := io.WriteString(command.OutOrStdout(), strings.Join(sections, "\n"))
			return err
		},
	}
}

func describeCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "describe TYPE...",
		Short:             "Show a component type's inputs, outputs and properties, with their defaults",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: completeTypes,
		RunE: func(command *cobra.Command, names []string) error {
			var texts []string
			var errs []error
			for _, name := range names {
				typeName, _, _ := strings.Cut(name, "/")
				var entry catalog.Entry
				t, err := catalog.Find(typeName)
				if err == nil {
					entry, err = catalog.Describe(t)
				}
				errs = append(errs, err)
				if err == nil {
					texts = append(texts, entry.Text())
				}
			}
			_, err := io.WriteString(command.OutOrStdout(), strings.Join(texts, "\n"))
			return errors.Join(err, guard.Refuse(errors.Join(errs...)))
		},
	}
}

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema [JOB...]",
		Short: "Print a JSON Schema with which editors complete and check job files",
		Long: `Print a JSON Schema with which editors complete and check job files.

Given a job, the schema also knows which type each of its instance names has.`,
		RunE: func(command *cobra.Command, files []string) error {
			instances, err := instancesOf(files)
			if err != nil {
				return err
			}
			schema, err := catalog.Schema(instances, func(err error) { command.PrintErrln("warning:", err) })
			if err == nil {
				_, err = fmt.Fprintf(command.OutOrStdout(), "%s\n", schema)
			}
			return err
		},
	}
}

// instancesOf lists the components of the job in some files; none if there are no files.
func instancesOf(files []string) ([]resolve.Resolved, error) {
	if len(files) == 0 {
		return nil, nil
	}
	options := joboptions.New()
	var errs []error
	for _, file := range files {
		errs = append(errs, options.LoadFile(file))
	}
	if err := appmgr.Diagnose(options, errors.Join(errs...)); err != nil {
		return nil, err
	}
	job, err := appmgr.Configure(options, io.Discard)
	if err != nil {
		return nil, err
	}
	return job.Resolved()
}
