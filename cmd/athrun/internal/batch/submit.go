package batch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/athrun/athrun/cmd/athrun/internal/batch/engine"
	"github.com/athrun/athrun/internal/job/joboptions"
	"github.com/athrun/athrun/internal/jobfiles"
)

// Request is what athrun submit is asked for.
type Request struct {
	Engine    string
	Shards    int
	Resources engine.Resources
	// SharedFS turns HTCondor's file transfer off. With it on, Transfer names further files to send.
	SharedFS bool
	Transfer []string
	// DryRun prints the submit files, and changes nothing.
	DryRun bool
	// Tracing is nil unless a timeline is wanted.
	Tracing *Tracing
	// Reports are checked with the job's files and begun.
	Reports []*jobfiles.Report
	// Out takes what the command reports, and Warnings the rest.
	Out, Warnings io.Writer
}

func (r *Request) transfers() bool { return r.Engine == engine.HTCondor && !r.SharedFS }

func (r *Request) check() error {
	e, err := engine.Named(r.Engine)
	if err != nil {
		return err
	}
	ignored, err := e.Check(r.Resources)
	if len(r.Transfer) > 0 && !r.transfers() {
		ignored = append(ignored, "--transfer")
	}
	if len(ignored) > 0 {
		printer{r.Warnings}.linef("athrun: ignoring %s, which the engine %s has no use for", strings.Join(ignored, ", "), r.Engine)
	}
	if err == nil && !r.DryRun {
		err = engine.Present(r.Engine)
	}
	return err
}

// submitter is one run of athrun submit.
type submitter struct {
	*Folder
	request Request
	draft   *draft
	files   []string // to transfer
}

// Submit submits those shards of a job that are neither done nor queued. It uses up options.
func Submit(ctx context.Context, options *joboptions.Options, r Request) (*Folder, error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	d, err := newDraft(ctx, options, r)
	if err != nil {
		return nil, err
	}
	warnings := printer{r.Warnings}
	if d.Shards < r.Shards {
		warnings.linef("athrun: the job has %d event(s), so it gets %d shard(s)", d.Events, d.Shards)
	}
	if d.device == "gpu" && r.Engine != engine.Local && r.Resources.GPUs == 0 && len(r.Resources.Directives) == 0 {
		warnings.linef("athrun: the job needs a GPU, and --gpus asks for none")
	}
	if r.Resources.CPUs == 0 {
		r.Resources.CPUs = max(d.threads, 0)
	}
	s := submitter{request: r, draft: d}
	if s.Folder, err = folderIn(d.dir); err != nil {
		return nil, err
	}
	if !utf8.ValidString(s.root) || !utf8.ValidString(d.workDir) {
		return nil, fmt.Errorf("the paths %q and %q must be UTF-8", s.root, d.workDir)
	}
	if r.transfers() {
		// A file with an absolute path has to be on the nodes already.
		if s.files, err = s.listFiles(append(slices.DeleteFunc(d.dependencies, filepath.IsAbs), r.Transfer...)); err != nil {
			return nil, err
		}
	}
	if r.DryRun {
		return s.Folder, s.submit(ctx)
	}
	if err := jobfiles.Begin(r.Reports...); err != nil {
		return nil, err
	}
	if err := s.makeRoot(); err != nil {
		return nil, err
	}
	return s.Folder, s.locked(ctx, func() error { return s.submit(ctx) })
}

// makeRoot does not take over a folder of the user's that happens to have the name.
func (s *submitter) makeRoot() error {
	if entries, _ := os.ReadDir(s.root); len(entries) > 0 && !exists(s.path(planName)) && !exists(s.path(lockName)) {
		return fmt.Errorf("%s exists and is not athrun's; choose another --output-dir", s.shown())
	}
	if err := os.MkdirAll(s.root, 0o777); err != nil {
		return fmt.Errorf("cannot write to the output folder %s: %w", s.dir, err)
	}
	return nil
}

func (s *submitter) submit(ctx context.Context) error {
	states, err := s.earlierStates(ctx)
	if err != nil {
		return err
	}
	s.plan = s.draft.plan
	var wanted []int
	for shard := range s.plan.Shards {
		if states == nil || states[shard].state != done && !states[shard].state.live() {
			wanted = append(wanted, shard)
		}
	}
	model := submission{Format: format, Round: token(), Engine: s.request.Engine, WorkDir: s.draft.workDir, Transferred: s.request.transfers()}
	model.Resources, model.Tracing = s.request.Resources, s.request.Tracing
	inputs := indexInputs(s.draft.catalog)
	if inputs.mayNeedCredentials() {
		var problems []error
		model.Credentials, problems = engine.FindCredentials(model.Engine)
		for _, problem := range problems {
			printer{s.request.Warnings}.linef("athrun: %v", problem)
		}
	}
	var parts []*submission
	if len(wanted) > 0 {
		if parts, err = s.divide(ctx, model, wanted, inputs, len(s.files) > 0 || states != nil && exists(s.path(filesName))); err != nil {
			return err
		}
	}
	out := printer{s.request.Out}
	if s.request.DryRun {
		for _, part := range parts {
			_, script := part.engine().Script(part.Array)
			out.linef("%s", strings.TrimSuffix(script, "\n"))
		}
		if len(parts) == 0 {
			printer{s.request.Warnings}.linef("Nothing to submit: %s", tally(states))
		}
		return nil
	}
	if err := s.freeze(states == nil, inputs); err != nil {
		return fmt.Errorf("cannot write to %s: %w", s.shown(), err)
	}
	switch {
	case states == nil:
		out.linef("Divided %d event(s) into %d shard(s) in %s", s.plan.Events, s.plan.Shards, s.shown())
	case len(parts) == 0:
		out.linef("Nothing to submit: %s", tally(states))
	default:
		out.linef("So far: %s", tally(states))
	}
	if err := removeStuck(ctx, states); err != nil {
		return err
	}
	for i, part := range parts {
		if err := s.send(ctx, part, s.draft.options, out); err != nil && i > 0 {
			return fmt.Errorf("%w\nThe shards before %d are queued; the same command submits the rest", err, part.Shards[0])
		} else if err != nil {
			return err
		}
	}
	return nil
}

// earlierStates returns those of the same job if it is in the folder, and nil if the folder may be
// started afresh: another job is replaced only if it has nothing to lose.
func (s *submitter) earlierStates(ctx context.Context) ([]shardState, error) {
	if err := s.readPlan(); errors.Is(err, fs.ErrNotExist) && !exists(s.path(shardsName)) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("%w; to start afresh, choose another --output-dir or remove %s", err, s.shown())
	}
	states, err := s.survey(ctx, nil)
	if errors.As(err, new(queueError)) {
		return nil, fmt.Errorf("%w\nShards may still be queued; if none is, run athrun cancel on %s first", err, s.dir)
	} else if err != nil {
		return nil, err
	}
	difference := s.difference(ctx)
	for shard, st := range states {
		switch {
		case difference != "" && (st.state.live() || st.task.Phase == engine.Stuck || exists(s.checkpointPath(shard))):
			return nil, fmt.Errorf("%s holds a job that was submitted with %s (%s). To go on with it, submit it as before with %s; to start afresh, choose another --output-dir, or cancel it and remove %s",
				s.dir, difference, tally(states), s.shown(engine.Binary), s.shown())
		case difference == "" && st.state == foreign:
			return nil, fmt.Errorf("%s; remove it and submit again", st.detail)
		}
	}
	if difference != "" {
		return nil, nil
	}
	s.carryOn()
	return states, nil
}

// freeze writes what the shards need. The plan comes last, since it says that the rest is there.
func (s *submitter) freeze(afresh bool, inputs inputIndex) error {
	if afresh {
		for _, name := range []string{engine.Submissions, shardsName, planName, inputsName, filesName, catalogName} {
			if err := os.RemoveAll(s.path(name)); err != nil {
				return err
			}
		}
	}
	if sum, _ := fileDigest(s.path(engine.Binary)); sum != s.plan.Binary {
		if err := copyFile(s.path(engine.Binary), s.draft.binary); err != nil {
			return err
		}
	}
	if s.draft.catalog != nil {
		if err := writeCatalog(s.path(catalogName), s.draft.catalog); err != nil {
			return err
		}
	}
	if s.request.transfers() {
		if err := s.linkInputs(inputs); err != nil {
			return err
		}
	}
	for _, file := range s.files {
		if err := copyFile(s.path(filesName, filepath.FromSlash(file)), file); err != nil {
			return err
		}
	}
	if err := replace(s.path(optionsName), private, bytes.NewReader(s.draft.options)); err != nil {
		return err
	}
	return writeJSON(s.path(planName), s.plan)
}

// removeStuck takes the tasks that an engine has given up on out of its queue.
func removeStuck(ctx context.Context, states []shardState) error {
	stuck := groupBySubmission(states, func(st shardState) bool { return st.task.Phase == engine.Stuck })
	for _, group := range stuck {
		if err := group.submission.engine().Cancel(ctx, group.submission.Array, group.shards...); err != nil {
			return err
		}
	}
	return nil
}

// group is shards that were last submitted together.
type group struct {
	submission *submission
	shards     []int
}

func groupBySubmission(states []shardState, wanted func(shardState) bool) (groups []group) {
	for shard, st := range states {
		if st.submission == nil || !wanted(st) {
			continue
		}
		i := slices.IndexFunc(groups, func(g group) bool { return g.submission == st.submission })
		if i < 0 {
			i, groups = len(groups), append(groups, group{submission: st.submission})
		}
		groups[i].shards = append(groups[i].shards, shard)
	}
	return groups
}
