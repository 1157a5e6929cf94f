package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/athrun/athrun/cmd/athrun/internal/flowgraph"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/job/appmgr"
	"github.com/athrun/athrun/internal/job/variations"
	"github.com/athrun/athrun/internal/suggest"
	"github.com/athrun/athrun/internal/wiring"
)

func graphCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "graph JOB...",
		Short: "Print a job's control flow and data flow as DOT or Mermaid",
		Long: `Print a job's control flow and data flow as DOT or Mermaid.

Solid arrows carry data, and dashed ones lead from a sequence to its members, and from variations to
what they run again. The job is not run, and needs no GPU. It needs no input but its samples'.

Graphviz takes too long to lay out a whole experiment. So with more than 300 arrows, the DOT brings its
own positions, and the keys become tooltips. Mermaid refuses more than 500 arrows or 50,000 characters
unless its limits are raised, and athrun warns of that. --around helps with both.`,
		Example: "  athrun graph job.yaml | dot -Tsvg > job.svg\n  athrun graph job.yaml --format mermaid --around FitTracks",
		Args:    needJobFiles,
	}
	addOptionFlags(command.Flags())
	format := choiceFlag(command, "format", "write `dot` or mermaid", "dot", "mermaid")
	flow := choiceFlag(command, "flow", "show `both`, control or data", "both", "control", "data")
	around := command.Flags().StringArray("around", nil, "show only the algorithm or sequence `NAME` and its neighbours; repeatable")
	steps := command.Flags().Uint16("steps", 1, "with --around, follow the data flow for `N` steps each way")
	command.RunE = func(command *cobra.Command, files []string) error {
		options, err := loadOptions(files, command.Flags())
		if err != nil {
			return err
		}
		job, err := appmgr.Configure(options, io.Discard)
		if err != nil {
			return err
		}
		graph := job.Manager().Graph()
		view := flowgraph.View{Control: flow.chosen != "data", Data: flow.chosen != "control", Steps: int(*steps)}
		view.Variations = variations.Families(wiring.AnalysisOf(job.Manager()))
		if view.Around, err = findNodes(graph, *around); err != nil {
			return guard.Refuse(err)
		}
		drawing := flowgraph.Draw(graph, view)
		text, fits := drawing.DOT(), true
		if format.chosen == "mermaid" {
			text, fits = drawing.Mermaid()
		}
		if !fits {
			fmt.Fprintln(command.ErrOrStderr(), "athrun: Mermaid draws a graph of this size only with maxEdges and maxTextSize raised; try --around NAME, or DOT")
		}
		_, err = io.WriteString(command.OutOrStdout(), text)
		return err
	}
	return command
}

func findNodes(graph *interfaces.Graph, wanted []string) (nodes []int, err error) {
	names := make([]string, len(graph.Nodes))
	for i, node := range graph.Nodes {
		names[i] = node.Name
	}
	for _, name := range wanted {
		i := slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(known, name) })
		nodes = append(nodes, i)
		if i < 0 {
			err = errors.Join(err, fmt.Errorf("--around: the job has no algorithm or sequence %q%s", name, suggest.Nearest(name, names)))
		}
	}
	return nodes, err
}

// choice is a flag that takes one of some words.
type choice struct {
	words  []string
	chosen string
}

// choiceFlag adds a choice whose default is its first word.
func choiceFlag(command *cobra.Command, name, usage string, words ...string) *choice {
	c := &choice{words, words[0]}
	command.Flags().Var(c, name, usage)
	_ = command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)) // the flag is new
	return c
}

func (c *choice) String() string { return c.chosen }
func (c *choice) Type() string   { return "string" }

func (c *choice) Set(word string) error {
	c.chosen = strings.ToLower(word)
	if !slices.Contains(c.words, c.chosen) {
		return fmt.Errorf("want one of %s", strings.Join(c.words, ", "))
	}
	return nil
}
