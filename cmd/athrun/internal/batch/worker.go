package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/athrun/athrun/cmd/athrun/internal/batch/engine"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/safefile"
)

// errStopped is the error of a worker that was told to stop other than by a signal.
var errStopped = errors.New("stopped")

// worker runs the shards of one submission. Each attempt is a process of its own, so that a crash or
// a kill for memory is seen, recorded and retried by a process that is still alive.
type worker struct {
	*Folder
	submission *submission
	env        []string // added to that of each attempt
	// grace is how long a stopped attempt may take to save its checkpoint; 0 leaves that to the engine.
	grace time.Duration
}

// Work is the command "athrun worker", whose arguments are one of:
//
//	pool FOLDER SUBMISSION           run all its shards on this machine
//	shard FOLDER SUBMISSION SHARD    run one, with retries
//	attempt FOLDER SUBMISSION SHARD  run one once, until the standard input ends
func Work(ctx context.Context, args []string) error {
	w, shard, err := newWorker(args)
	if err != nil {
		return guard.Refuse(err)
	}
	switch args[0] {
	case "pool":
		return w.runPool(ctx)
	case "shard":
		env, forget, err := w.submission.Credentials.OnNode(w.submission.Transferred)
		if err != nil {
			return err
		}
		defer forget()
		w.env = env
		return w.runShard(ctx, shard, engine.TimeWarnings())
	}
	return w.attempt(ctx, shard)
}

func newWorker(args []string) (w *worker, shard int, err error) {
	if len(args) == 0 || len(args) != map[string]int{"pool": 3, "shard": 4, "attempt": 4}[args[0]] {
		return nil, 0, errors.New("athrun worker is for the submit files that athrun submit writes")
	}
	w = new(worker)
	if w.Folder, err = folderAt(args[1]); err != nil {
		return nil, 0, err
	}
	if err := w.readPlan(); err != nil {
		return nil, 0, err
	}
	if w.submission, err = w.readSubmission(args[2]); err != nil || len(args) == 3 {
		return w, 0, err
	}
	if shard, err = strconv.Atoi(args[3]); err != nil || !slices.Contains(w.submission.Shards, shard) {
		return nil, 0, fmt.Errorf("%s has no shard %q", args[2], args[3])
	}
	return w, shard, nil
}

func (w *worker) runPool(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		for sleep(ctx, 100*time.Millisecond) == nil {
			if w.isCancelled(w.submission) || !exists(w.path(w.submission.Folder())) {
				stop(errStopped)
			}
		}
	}()
	cpus, parallel := share(w.submission.Resources, len(w.submission.Shards), runtime.GOMAXPROCS(0))
	w.env, w.grace = []string{"GOMAXPROCS=" + strconv.Itoa(cpus)}, 30*time.Second
	var shards errgroup.Group
	shards.SetLimit(parallel)
	for _, shard := range w.submission.Shards {
		shards.Go(func() error { return w.runShard(ctx, shard, nil) })
	}
	return shards.Wait()
}

// share divides a machine's processors among the shards, as far as the user has not.
func share(r engine.Resources, shards, processors int) (cpus, parallel int) {
	cpus = cmp.Or(r.CPUs, max(1, processors/min(cmp.Or(r.Parallel, shards), shards)))
	return cpus, cmp.Or(r.Parallel, max(1, processors/cpus))
}

// runShard makes attempts until one succeeds, the round has none left, or ctx ends.
func (w *worker) runShard(ctx context.Context, shard int, timeWarnings <-chan os.Signal) error {
	if ctx.Err() != nil || w.isCancelled(w.submission) {
		return context.Cause(ctx)
	}
	r, err := w.readRecord(shard)
	if errors.As(err, new(foreignError)) || w.isDone(r) {
		return err
	}
	s := w.submission
	if r.Round != s.Round {
		r = record{Format: format, Plan: w.plan.id(), Shard: shard, Round: s.Round}
	}
	r.Submission, r.Files = s.Name, nil
	r.Host, _ = os.Hostname()
	if r.Outcome == started {
		r.Problem = "killed together with its worker"
	}
	save := func(o outcome) error {
		r.Outcome = o
		return writeJSON(w.path(shardFolder(shard), recordName), r)
	}
	for r.Attempts <= s.Resources.Retries {
		r.Attempts++
		if err := save(started); err != nil {
			return err
		}
		err := w.supervise(ctx, r, timeWarnings)
		if err == nil {
			if r.Files, err = w.listResult(shard); err == nil {
				r.Problem = ""
				return save(finished)
			}
		}
		r.Problem = err.Error()
		// A signal to the whole task may reach the attempt a moment before this process.
		if sleep(ctx, retryPause(r.Attempts, s.Resources.Retries)) != nil || w.isCancelled(s) {
			r.Problem = "stopped by an eviction, a limit or a signal"
			return errors.Join(cmp.Or(context.Cause(ctx), errStopped), save(stopped))
		}
	}
	return errors.Join(fmt.Errorf("shard %d failed in %d attempt(s): %s", shard, r.Attempts, r.Problem), save(gaveUp))
}

// retryPause doubles from attempt to attempt, which gives a passing fault time to pass.
func retryPause(attempts, retries int) time.Duration {
	const shortest, mostDoublings = 200 * time.Millisecond, 8
	if attempts > retries {
		return shortest
	}
	return shortest << min(attempts-1, mostDoublings)
}

// supervise runs one attempt. It is stopped by the end of its input and not by a signal: the engine
// may have sent it one already, and a second would abort it without a checkpoint. That also stops it
// if this process is killed.
func (w *worker) supervise(ctx context.Context, r record, timeWarnings <-chan os.Signal) error {
	file, err := os.OpenFile(w.path(shardFolder(r.Shard), logName), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	defer file.Close()
	log, retries := printer{file}, w.submission.Resources.Retries
	log.linef("athrun: attempt %d of %d on %s at %s", r.Attempts, retries+1, r.Host, time.Now().Format(time.RFC3339))
	self, err := os.Executable()
	if err != nil {
		return err
	}
	child := exec.CommandContext(ctx, self, "worker", "attempt", w.root, w.submission.Name, strconv.Itoa(r.Shard))
	child.Stdout, child.Stderr, child.Env = file, file, append(os.Environ(), w.env...)
	input, err := child.StdinPipe()
	if err != nil {
		return err
	}
	child.Cancel = func() error { return cmp.Or(input.Close(), os.ErrProcessDone) } // which leaves a success a success
	child.WaitDelay = w.grace
	ended := make(chan error, 1)
	go func() { ended <- child.Run() }()
	for {
		select {
		case err := <-ended:
			if err != nil {
				log.linef("athrun: attempt %d ended with %v", r.Attempts, err)
			}
			return err
		case <-timeWarnings:
			if r.Attempts <= retries {
				log.linef("athrun: the time limit is near, so the shard goes back in the queue")
				if err := engine.RequeueSelf(ctx); err != nil && ctx.Err() == nil {
					log.linef("athrun: %v", err)
				}
			}
		}
	}
}

func (w *worker) attempt(ctx context.Context, shard int) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		stop(errStopped)
	}()
	// An attempt whose worker was killed may still be saving its checkpoint.
	lock, err := safefile.Lock(ctx, w.path(shardFolder(shard), lockName))
	if err != nil {
		return err
	}
	defer lock.Close()
	catalog, err := w.settle()
	if err != nil {
		return err
	}
	options, err := w.frozenOptions(w.path(w.submission.Folder(), optionsName), catalog)
	if err != nil {
		return err
	}
	first, end := w.plan.entries(shard)
	if shard == w.plan.Shards-1 {
		end = -1
	}
	put(options, "ApplicationMgr", "OutputDir", w.path(shardFolder(shard)))
	put(options, "OutputSvc", "Shard", []int64{first, end})
	put(options, "OutputSvc", "Resume", true)
	err = w.run(ctx, shard, options)
	if errors.Is(err, guard.ErrRefused) && exists(w.checkpointPath(shard)) {
		// If the checkpoint was not to blame, this is refused too, and leaves it alone.
		printer{os.Stdout}.linef("athrun: %v\nathrun: trying without the checkpoint", err)
		put(options, "OutputSvc", "Resume", false)
		err = w.run(ctx, shard, options)
	}
	return err
}

// settle moves to where the job's relative paths lead to its files, and returns the catalog's path.
func (w *worker) settle() (catalog string, err error) {
	if !w.submission.Transferred {
		if err := os.Chdir(w.submission.WorkDir); err != nil {
			printer{os.Stdout}.linef("athrun: relative paths will not be found: %v", err)
		}
		return w.path(catalogName), nil
	}
	if err := errors.Join(os.MkdirAll(w.path(filesName), 0o777), os.Chdir(w.path(filesName))); err != nil || w.plan.Selector == "" {
		return "", err
	}
	return w.transferredCatalog()
}
