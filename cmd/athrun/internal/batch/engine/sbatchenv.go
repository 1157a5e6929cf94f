package engine

import (
	"regexp"
	"slices"
	"strings"
)

// sbatch lets an SBATCH_ variable win over the submit file. Most are named as their options are.
var (
	// alwaysOverriding would make athrun lose track of the shards, although no line opposes them.
	alwaysOverriding = []string{"SBATCH_ERROR", "SBATCH_WAIT", "SBATCH_CLUSTERS"}

	memoryVariables = []string{"MEM_PER_NODE", "MEM_PER_CPU", "MEM_PER_GPU"}
	gpuVariables    = []string{"GRES", "GPUS", "GPUS_PER_NODE", "GPUS_PER_SOCKET", "GPUS_PER_TASK"}

	// otherVariables has, by option, those of another name that set it or conflict with it.
	otherVariables = map[string][]string{
		"array": {"ARRAY_INX"}, "time": {"TIMELIMIT"}, "requeue": {"NO_REQUEUE"}, "no-requeue": {"REQUEUE"},
		"cpus-per-task": {"CPUS_PER_GPU", "TRES_PER_TASK"}, "switches": {"REQ_SWITCH", "WAIT4SWITCH"}, "cpu-freq": {"CPU_FREQ_REQ"},
		"bb": {"BURST_BUFFER"}, "verbose": {"DEBUG"},
		"mem": memoryVariables, "mem-per-cpu": memoryVariables, "mem-per-gpu": memoryVariables,
		"gres": gpuVariables, "gpus": gpuVariables, "gpus-per-node": gpuVariables, "gpus-per-socket": gpuVariables, "gpus-per-task": gpuVariables,
	}

	// longOptions spells out the short options that have a variable.
	longOptions = map[string]string{
		"A": "account", "C": "constraint", "c": "cpus-per-task", "G": "gpus", "i": "input", "k": "no-kill", "m": "distribution",
		"O": "overcommit", "p": "partition", "q": "qos", "S": "core-spec", "t": "time", "v": "verbose",
	}

	sbatchOption = regexp.MustCompile(`\s(?:--([a-z0-9-]+)|-([A-Za-z]))`)
)

// overridingVariables names those that would change what a submit file says. Others stay, since
// sites give their users an account or a partition in that way.
func overridingVariables(script string) []string {
	names := slices.Clone(alwaysOverriding)
	for line := range strings.Lines(script) {
		directive, ok := strings.CutPrefix(line, "#SBATCH")
		if !ok {
			continue
		}
		for _, match := range sbatchOption.FindAllStringSubmatch(quotedText.ReplaceAllString(directive, ""), -1) {
			option := match[1] + longOptions[match[2]]
			names = append(names, "SBATCH_"+strings.ToUpper(strings.ReplaceAll(option, "-", "_")))
			for _, other := range otherVariables[option] {
				names = append(names, "SBATCH_"+other)
			}
		}
	}
	return names
}
