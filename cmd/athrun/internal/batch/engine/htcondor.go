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

type htcondor struct{}

// ownCommands are those of a submit file that athrun depends on.
var ownCommands = []string{
	"executable", "arguments", "initialdir", "initial_dir", "iwd", "output", "error", "shard", "folder", "inputs",
	"should_transfer_files", "when_to_transfer_output", "transfer_input_files", "transfer_output_files", "transfer_output_remaps",
	"output_destination", "preserve_relative_paths", "max_materialize", "max_idle", "materialize_max_idle",
	"max_retries", "retry_until", "success_exit_code", "on_exit_remove",
}

var submitCommand = regexp.MustCompile(`^\s*(\+?[A-Za-z_][\w.]*)\s*=`)

func (htcondor) Check(r Resources) ([]string, error) {
	errs := []error{r.check()}
	for _, line := range r.Directives {
		switch command := submitCommand.FindStringSubmatch(line); {
		case command == nil || strings.EqualFold(command[1], "queue") || strings.HasSuffix(strings.TrimSpace(line), `\`):
			errs = append(errs, fmt.Errorf("the directive %q is not one command of a submit file, such as accounting_group = physics", line))
		case slices.Contains(ownCommands, strings.ToLower(command[1])):
			errs = append(errs, fmt.Errorf("a directive cannot set %s, as athrun would lose track of the shards", command[1]))
		}
	}
	return r.given("--partition", "--parallel"), errors.Join(errs...)
}

// Divide keeps every cluster within MAX_JOBS_PER_SUBMISSION.
func (htcondor) Divide(ctx context.Context, whole Array) (arrays []Array) {
	const condorDefault = 20000
	out, _ := run(ctx, "", nil, "condor_config_val", "MAX_JOBS_PER_SUBMISSION")
	limit, err := strconv.Atoi(strings.TrimSpace(out))
	if err != nil || limit <= 0 {
		limit = condorDefault
	}
	for shards := range slices.Chunk(whole.Shards, limit) {
		a := whole
		a.Shards = shards
		arrays = append(arrays, a)
	}
	return arrays
}

const (
	submitFile = "job.sub"
	eventLog   = "events.log"
	// heldOnPurpose is true of a job that its owner has held, that was submitted so, or that is being spooled.
	heldOnPurpose = "(HoldReasonCode == 1 || HoldReasonCode == 15 || HoldReasonCode == 16)"
)

// Script names no path of the user's, since a list of files has no quoting. It is submitted from Root.
func (htcondor) Script(a Array) (name, text string) {
	r := a.Resources
	var b strings.Builder
	line := func(wanted bool, format string, args ...any) {
		if wanted {
			fmt.Fprintf(&b, format+"\n", args...)
		}
	}
	line(true, "# Submitted from %q", a.Root)
	line(true, "universe = vanilla")
	line(true, "batch_name = %s", a.Name)
	line(true, "+AthrunArray = %q", a.Name)
	line(true, "+AthrunShard = $(shard)")
	line(true, "executable = %s", Binary)
	line(true, `arguments = "worker shard . %s $(shard)"`, a.Name)
	line(true, "output = %s/$(shard).out", a.Folder())
	line(true, "error = %s/$(shard).out", a.Folder())
	line(true, "log = %s/%s", a.Folder(), eventLog)
	line(r.CPUs > 0, "request_cpus = %d", r.CPUs)
	line(r.GPUs > 0, "request_gpus = %d", r.GPUs)
	line(r.Memory > 0, "request_memory = %d", r.Memory)
	// allowed_execute_duration is not enforced on a job that begins within a second of its shadow.
	line(r.Time > 0, "allowed_job_duration = %d", r.Time)
	line(true, "want_graceful_removal = true")
	// The worker retries a failed job itself. These lines are for when it is stopped, killed or held.
	line(true, "on_exit_remove = (ExitBySignal =?= false && ExitCode < 128) || NumJobStarts > %d", r.Retries)
	// One start more than the worker will use brings its log and checkpoint home from the spool.
	// NumHolds would not do as the count: it grows for as long as a held job takes to leave its node.
	line(true, "periodic_hold = JobStatus == 1 && NumJobStarts > %d", r.Retries+1)
	line(true, `periodic_hold_reason = "it was evicted too often"`)
	line(true, "periodic_release = !%s && NumShadowStarts <= %d && NumJobStarts <= %[2]d", heldOnPurpose, r.Retries+1)
	proxy, token := a.Credentials.files()
	line(proxy != "", "x509userproxy = %s", proxy)
	variables := "shard"
	if a.Transfer == nil {
		line(true, "should_transfer_files = NO")
	} else {
		variables = "shard, folder, inputs"
		line(true, "should_transfer_files = YES")
		line(true, "when_to_transfer_output = ON_EXIT_OR_EVICT")
		line(true, "preserve_relative_paths = true")
		common := strings.TrimSuffix(strings.Join(a.Transfer.Common, ", ")+", "+token, ", ")
		line(true, "transfer_input_files = %s, $(folder), $(inputs)", common)
		line(token != "", "encrypt_input_files = %s", token)
		line(true, "transfer_output_files = $(folder)")
	}
	for _, directive := range r.Directives {
		line(true, "%s", directive)
	}
	line(true, "queue %s from (", variables)
	for _, shard := range a.Shards {
		row := strconv.Itoa(shard)
		if a.Transfer != nil {
			folder, inputs := a.Transfer.Own(shard)
			row = strings.TrimSpace(strings.Join([]string{row, folder, strings.Join(inputs, ",")}, " "))
		}
		line(true, "  %s", row)
	}
	line(true, ")")
	return submitFile, b.String()
}

var clusterNumber = regexp.MustCompile(`(?m)^(\d+)\.\d+|submitted to cluster (\d+)`)

func (htcondor) Submit(ctx context.Context, a Array) (string, error) {
	out, err := run(ctx, a.Root, nil, "condor_submit", "-terse", path.Join(a.Folder(), submitFile))
	if err != nil {
		return "", err
	}
	number := clusterNumber.FindStringSubmatch(out)
	if number == nil {
		return "", fmt.Errorf("condor_submit gave no cluster number: %.1000q", out)
	}
	return number[1] + number[2], nil
}

func (htcondor) Queue(ctx context.Context, arrays []Array) (map[Key]Task, error) {
	var names []string
	for _, a := range arrays {
		names = append(names, a.Name)
	}
	out, err := run(ctx, "", nil, "condor_q", "-allusers", "-constraint", fmt.Sprintf("stringListMember(AthrunArray, %q)", strings.Join(names, ",")),
		"-af:t", "AthrunArray", "AthrunShard", "JobStatus", heldOnPurpose+" =?= true || PeriodicRelease =?= true", "HoldReason")
	if err != nil {
		return nil, err
	}
	tasks := map[Key]Task{}
	for line := range strings.Lines(out) {
		fields := strings.SplitN(strings.TrimSpace(line), "\t", 5)
		if !slices.Contains(names, fields[0]) {
			continue
		}
		shard, err := strconv.Atoi(fields[min(1, len(fields)-1)])
		if err != nil || len(fields) != 5 {
			return nil, fmt.Errorf("condor_q gave a line that cannot be read: %.200q", line)
		}
		tasks[Key{fields[0], shard}] = condorTask(fields[2], fields[3] == "true", fields[4])
	}
	return tasks, nil
}

func condorTask(status string, mayBeReleased bool, holdReason string) Task {
	switch status {
	case "1":
		return Task{Phase: Waiting}
	case "3": // it may still be sending its files
		return Task{Running, "being removed"}
	case "4":
		return Task{Phase: Ended}
	case "5":
		if mayBeReleased {
			return Task{Waiting, heldPrefix + holdReason}
		}
		return Task{Stuck, heldPrefix + holdReason}
	case "6":
		return Task{Running, "transferring output"}
	case "7":
		return Task{Running, "suspended"}
	}
	return Task{Phase: Running}
}

func (h htcondor) Cancel(ctx context.Context, a Array, shards ...int) error {
	constraint := fmt.Sprintf("AthrunArray == %q", a.Name)
	if len(shards) > 0 {
		list := make([]string, len(shards))
		for i, shard := range shards {
			list[i] = strconv.Itoa(shard)
		}
		constraint += fmt.Sprintf(" && member(AthrunShard, {%s})", strings.Join(list, ","))
	}
	_, err := run(ctx, "", nil, "condor_rm", "-constraint", constraint)
	if err != nil { // it also fails when nothing is left to remove
		if tasks, queueErr := h.Queue(ctx, []Array{a}); queueErr == nil && len(tasks) == 0 {
			return nil
		}
	}
	return err
}

// LastHold returns why HTCondor last held a shard's task, if it has. That outlasts the task's place in the queue.
func (a Array) LastHold(shard int) (reason string) {
	events, _ := os.ReadFile(path.Join(a.Root, a.Folder(), eventLog))
	held := regexp.MustCompile(fmt.Sprintf(`(?m)^012 \(\d+\.0*%d\.\d+\).*\n\s*(.*)`, slices.Index(a.Shards, shard)))
	for _, event := range held.FindAllSubmatch(events, -1) {
		reason = string(event[1])
	}
	return reason
}
