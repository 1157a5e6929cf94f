package cli

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/athrun/athrun/internal/job/catalog"
	"github.com/athrun/athrun/internal/job/joboptions"
	"github.com/athrun/athrun/internal/wiring"
)

// addCompletions teaches the shell the arguments and flags of every command that takes a job.
func addCompletions(command *cobra.Command) {
	if strings.Contains(command.Use, "JOB") && command.ValidArgsFunction == nil {
		command.ValidArgsFunction = completeJobs
	}
	words := func(list ...string) cobra.CompletionFunc {
		return cobra.FixedCompletions(list, cobra.ShellCompDirectiveNoFileComp)
	}
	if command.Flags().Lookup("set") != nil {
		for flag, complete := range map[string]cobra.CompletionFunc{
			"set":        completeProperties,
			"device":     words("auto", "cpu", "gpu"),
			"log-level":  words("verbose", "debug", "info", "warning", "error"),
			"log-format": words("text", "json"),
			"output-dir": cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		} {
			_ = command.RegisterFlagCompletionFunc(flag, complete) // a command may leave a flag out
		}
	}
	for _, sub := range command.Commands() {
		addCompletions(sub)
	}
}

// completeJobs offers shipped jobs, job files and folders. It lists the files itself, since a shell
// that is given any word adds none.
func completeJobs(_ *cobra.Command, _ []string, typed string) (words []cobra.Completion, _ cobra.ShellCompDirective) {
	for _, job := range joboptions.ShippedJobs() {
		if strings.HasPrefix(job.Name, typed) {
			words = append(words, cobra.CompletionWithDesc(job.Name, job.Summary))
		}
	}
	if strings.ContainsAny(typed, "/~$") {
		return joboptions.Formats(), cobra.ShellCompDirectiveFilterFileExt
	}
	directive := cobra.ShellCompDirectiveNoFileComp
	entries, _ := os.ReadDir(".") // nothing to offer, then
	for _, entry := range entries {
		switch name := entry.Name(); {
		case !strings.HasPrefix(name, typed) || name[0] == '.' && typed == "":
		case entry.IsDir():
			words, directive = append(words, name+string(filepath.Separator)), directive|cobra.ShellCompDirectiveNoSpace
		case joboptions.IsJobFile(name):
			words = append(words, name)
		}
	}
	return words, directive
}

func completeTypes(_ *cobra.Command, _ []string, typed string) (words []cobra.Completion, _ cobra.ShellCompDirective) {
	for _, t := range wiring.Types() {
		if strings.HasPrefix(t.Name, typed) {
			words = append(words, cobra.CompletionWithDesc(t.Name, catalog.Summary(t)))
		}
	}
	return words, cobra.ShellCompDirectiveNoFileComp
}

// completeProperties offers "Name." for each component of the job, and then "Name.Property=".
func completeProperties(_ *cobra.Command, files []string, typed string) (words []cobra.Completion, _ cobra.ShellCompDirective) {
	instances, _ := instancesOf(files) // a job with errors has nothing to offer
	for _, in := range instances {
		if prefix := in.Name + "."; !strings.HasPrefix(typed, prefix) {
			if strings.HasPrefix(prefix, typed) {
				words = append(words, prefix)
			}
			continue
		}
		for _, s := range in.Settings {
			if word := in.Name + "." + s.Name + "="; strings.HasPrefix(word, typed) {
				words = append(words, word)
			}
		}
	}
	return words, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}
