package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type slurm struct{}

// ownOptions are those of sbatch that athrun depends on.
var ownOptions = regexp.MustCompile(`(?:^|\s)(--(?:array|job-name|chdir|output|error|wrap|wait|clusters?|test-only)(?:[=\s]|$)|-[aJDoeWM])`)

var quotedText = regexp.MustCompile(`"[^"]*"|'[^']*'`)

func slurmDirective(line string) string {
	return strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(line), "#SBATCH"))
}

func (slurm) Check(r Resources) ([]string, error) {
	errs := []error{r.check()}
	for _, line := range r.Directives {
		line = slurmDirective(line)
		if !strings.HasPrefix(line, "-") {
			errs = append(errs, fmt.Errorf("the directive %q is not an option of sbatch, such as --account=physics", line))
		} else if own := ownOptions.FindStringSubmatch(quotedText.ReplaceAllString(line, "")); own != nil {
			errs = append(errs, fmt.Errorf("a directive cannot give %s, as athrun would lose track of the shards", strings.TrimRight(own[1], "= \t")))
		}
	}
	return nil, errors.Join(errs...)
}

var arrayLimits = regexp.MustCompile(`(?im)(?:^MaxArraySize\s*=\s*|\bmax_array_tasks=)(\d+)`)

// Divide keeps every index below MaxArraySize, and every array within max_array_tasks.
func (slurm) Divide(ctx context.Context, whole Array) (arrays []Array) {
	const slurmDefault = 1001
	config, _ := run(ctx, "", slurmEnv(), "scontrol", "show", "config")
	var limits []int
	for _, match := range arrayLimits.FindAllStringSubmatch(config, -1) {
		if n, err := strconv.Atoi(match[1]); err == nil && n > 0 { // with 0, sbatch says that arrays are disabled
			limits = append(limits, n)
		}
	}
	span := slurmDefault
	if len(limits) > 0 {
		span = slices.Min(limits)
	}
	for rest := whole.Shards; len(rest) > 0; {
		a := whole
		a.Offset = rest[0] / span * span
		n, _ := slices.BinarySearch(rest, a.Offset+span)
		a.Shards, rest = rest[:n], rest[n:]
		arrays = append(arrays, a)
	}
	return arrays
}

// Slurm may send a warning a minute before it is due, so a short limit gets none.
const (
	warningLead    Seconds = 60
	shortestWarned Seconds = 5 * 60
)

const sbatchFile = "job.sbatch"

func (slurm) Script(a Array) (name, text string) {
	r := a.Resources
	var b strings.Builder
	option := func(wanted bool, format string, args ...any) {
		if wanted {
			fmt.Fprintf(&b, "#SBATCH "+format+"\n", args...)
		}
	}
	indices := Ranges(a.Shards, a.Offset)
	if r.Parallel > 0 {
		indices += "%" + strconv.Itoa(r.Parallel)
	}
	// Slurm looks for its patterns in the working directory's path too, and a backslash turns them off.
	output := path.Join(a.Folder(), "%a.out")
	if strings.ContainsAny(a.Root, `%\`) {
		output = os.DevNull
	}
	b.WriteString("#!/bin/sh\n")
	option(true, "--job-name=%s", a.Name)
	option(true, "--array=%s", indices)
	option(true, "--output=%s", output)
	option(true, "--open-mode=append")
	option(true, "--requeue")
	option(true, "--nodes=1")
	option(true, "--ntasks=1")
	option(r.CPUs > 0, "--cpus-per-task=%d", r.CPUs)
	option(r.GPUs > 0, "--gres=gpu:%d", r.GPUs)
	option(r.Memory > 0, "--mem=%dM", r.Memory)
	option(r.Time > 0, "--time=%02d:%02d:%02d", r.Time/3600, r.Time/60%60, r.Time%60)
	option(r.Time >= shortestWarned, "--signal=B:USR1@%d", warningLead)
	option(r.Partition != "", "--partition=%s", sbatchQuote(r.Partition))
	for _, line := range r.Directives {
		option(true, "%s", slurmDirective(line))
	}
	fmt.Fprintf(&b, "export GOMAXPROCS=\"${SLURM_CPUS_ON_NODE:-%d}\"\n", max(r.CPUs, 1))
	fmt.Fprintf(&b, "exec %s worker shard %s %s \"$((SLURM_ARRAY_TASK_ID + %d))\"\n", shellQuote(path.Join(a.Root, Binary)), shellQuote(a.Root), a.Name, a.Offset)
	return sbatchFile, b.String()
}

// sbatchQuote makes text one word of a directive, in which nothing expands and # starts a comment.
func sbatchQuote(text string) string {
	if !strings.ContainsAny(text, " \t\"'#\\") {
		return text
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
}

// slurmEnv leaves out the variables that would narrow what squeue and scancel see, and those named.
func slurmEnv(without ...string) []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return strings.HasPrefix(name, "SQUEUE_") || strings.HasPrefix(name, "SCANCEL_") || slices.Contains(without, name)
	})
}

var jobNumber = regexp.MustCompile(`(?m)^(?:Submitted batch job )?(\d+)`)

func (slurm) Submit(ctx context.Context, a Array) (string, error) {
	_, script := slurm{}.Script(a)
	env := append(slurmEnv(overridingVariables(script)...), a.Credentials.slurmEnv()...)
	out, err := run(ctx, a.Root, env, "sbatch", "--parsable", path.Join(a.Root, a.Folder(), sbatchFile))
	if err != nil {
		return "", err
	}
	numbers := jobNumber.FindAllStringSubmatch(out, -1)
	if numbers == nil {
		return "", fmt.Errorf("sbatch gave no job number: %.1000q", out)
	}
	return numbers[len(numbers)-1][1], nil
}

// slurmPhases lacks the states of a task that has its node. A state that is new to us counts among
// those, since taking a live task for ended would run it twice.
var slurmPhases = map[string]Phase{
	"BOOT_FAIL": Ended, "CANCELLED": Ended, "COMPLETED": Ended, "DEADLINE": Ended, "FAILED": Ended, "NODE_FAIL": Ended,
	"OUT_OF_MEMORY": Ended, "PREEMPTED": Ended, "REVOKED": Ended, "TIMEOUT": Ended,
	"PENDING": Waiting, "CONFIGURING": Waiting, "REQUEUED": Waiting, "REQUEUE_FED": Waiting,
	"REQUEUE_HOLD": Stuck, "RESV_DEL_HOLD": Stuck, "SPECIAL_EXIT": Stuck,
}

// Slurm words its own holds freely, as in "launch failed requeued held" and JobHoldMaxRequeue, and
// never lifts one. Whoever has held a task on purpose may.
var (
	hopelessReason = regexp.MustCompile(`(?i)(?:\b|_|Job)h[eo]ld|^DependencyNeverSatisfied$|^BadConstraints$`)
	heldByAPerson  = []string{"JobHeldUser", "JobHeldAdmin"}
)

func (slurm) Queue(ctx context.Context, arrays []Array) (map[Key]Task, error) {
	byName := map[string]Array{}
	var names []string
	for _, a := range arrays {
		byName[a.Name], names = a, append(names, a.Name)
	}
	out, err := run(ctx, "", slurmEnv(), "squeue", "--noheader", "--all", "--array", "--states=all", "--name="+strings.Join(names, ","), "--format=%j|%K|%T|%r")
	if err != nil {
		return nil, err
	}
	tasks := map[Key]Task{}
	for line := range strings.Lines(out) {
		fields := strings.SplitN(strings.TrimSpace(line), "|", 4)
		a, ours := byName[fields[0]]
		if !ours {
			continue
		}
		if len(fields) != 4 {
			return nil, fmt.Errorf("squeue gave a line that cannot be read: %.200q", line)
		}
		task := slurmTask(fields[2], fields[3])
		if index, err := strconv.Atoi(fields[1]); err == nil {
			tasks[Key{a.Name, index + a.Offset}] = task
		} else if task.Phase != Ended { // tasks that were cancelled before they began may have no index
			return nil, fmt.Errorf("squeue gave a task without an index: %.200q", line)
		}
	}
	return tasks, nil
}

func slurmTask(state, reason string) Task {
	phase, known := slurmPhases[state]
	switch {
	case state == "RUNNING":
		return Task{Phase: Running}
	case !known:
		return Task{Running, state}
	case phase != Ended && slices.Contains(heldByAPerson, reason):
		return Task{Waiting, heldPrefix + reason}
	case phase != Ended && hopelessReason.MatchString(reason):
		return Task{Stuck, reason}
	case state != "PENDING":
		return Task{phase, state}
	case reason == "None":
		return Task{Phase: Waiting}
	}
	return Task{Waiting, reason}
}

func (slurm) Cancel(ctx context.Context, a Array, shards ...int) error {
	args := []string{"--name=" + a.Name}
	if len(shards) > 0 {
		out, err := run(ctx, "", slurmEnv(), "squeue", "--noheader", "--all", "--states=all", args[0], "--format=%F")
		number := jobNumber.FindString(out)
		if number == "" {
			return err
		}
		args = []string{fmt.Sprintf("%s_[%s]", number, Ranges(shards, a.Offset))}
	}
	_, err := run(ctx, "", slurmEnv(), "scancel", args...)
	return err
}

// RequeueSelf puts the Slurm task of this process back in the queue. Slurm then stops it as it
// would at its time limit.
func RequeueSelf(ctx context.Context) error {
	// The number in SLURM_JOB_ID stands, for one of the tasks, for the whole array.
	array, index := os.Getenv("SLURM_ARRAY_JOB_ID"), os.Getenv("SLURM_ARRAY_TASK_ID")
	if array == "" || index == "" {
		return errors.New("this is not a task of a Slurm array")
	}
	_, err := run(ctx, "", nil, "scontrol", "requeue", array+"_"+index)
	return err
}
