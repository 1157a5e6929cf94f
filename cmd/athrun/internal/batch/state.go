package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/athrun/athrun/cmd/athrun/internal/batch/engine"
)

// state is where a shard stands, by its record and its engine's queue.
type state string

const (
	done      state = "done"
	running   state = "running"
	waiting   state = "waiting"
	lost      state = "lost" // it left the queue unfinished, and has retries left
	failed    state = "failed"
	cancelled state = "cancelled"
	missing   state = "missing" // never submitted, or its result is no longer whole
	foreign   state = "foreign"
	unknown   state = "unknown" // the engine does not answer
)

var allStates = []state{done, running, waiting, lost, failed, cancelled, missing, foreign, unknown}

// live reports whether the shard may yet finish without being submitted again.
func (s state) live() bool { return s == running || s == waiting || s == unknown }

type shardState struct {
	state    state
	detail   string
	attempts int // in the round of submission
	host     string
	// submission is the last that had the shard, or nil; sent counts those of its round that did.
	submission *submission
	sent       int
	task       engine.Task
}

// retriable reports whether a follower should submit the shard again. A result may seem missing only
// because a network file system is slow to show it.
func (st shardState) retriable() bool {
	return st.state == lost || st.state == missing && st.submission != nil && st.sent <= st.submission.Resources.Retries
}

// queueError is that of an engine which cannot be asked. It comes with states, some of them unknown.
type queueError struct{ error }

func (e queueError) Unwrap() error { return e.error }

// survey returns every shard's state. Those that are done in before, which may be nil, are not read again.
func (f *Folder) survey(ctx context.Context, before []shardState) ([]shardState, error) {
	submissions, err := f.submissions()
	if err != nil {
		return nil, err
	}
	states := make([]shardState, f.plan.Shards)
	for _, s := range submissions {
		for _, shard := range s.Shards {
			st := &states[shard]
			if st.submission == nil || st.submission.Round != s.Round {
				st.sent = 0
			}
			st.submission, st.sent = s, st.sent+1
		}
	}
	for shard := range states {
		if before != nil && before[shard].state == done {
			states[shard] = before[shard]
		} else if r, err := f.readRecord(shard); err == nil && f.isDone(r) {
			states[shard].state, states[shard].attempts, states[shard].host = done, r.Attempts, r.Host
		}
	}
	// The other records are read after the queue, or a shard that ended in between would seem lost.
	groups := groupBySubmission(states, func(st shardState) bool { return st.state != done })
	tasks, silent := askEngines(ctx, groups)
	isCancelled := map[*submission]bool{}
	for _, g := range groups {
		isCancelled[g.submission] = f.isCancelled(g.submission)
	}
	var unanswered error
	for shard := range states {
		if st := &states[shard]; st.state != done {
			var queueErr error
			if st.submission != nil {
				st.task, queueErr = tasks[engine.Key{Array: st.submission.Name, Shard: shard}], silent[st.submission.Engine]
			}
			f.judge(st, shard, isCancelled[st.submission], queueErr == nil)
			if st.state == unknown {
				unanswered = queueError{queueErr}
			}
		}
	}
	return states, cmp.Or(context.Cause(ctx), unanswered)
}

// askEngines returns the tasks of the groups' submissions, and the error of each engine that does not answer.
func askEngines(ctx context.Context, groups []group) (tasks map[engine.Key]engine.Task, silent map[string]error) {
	arrays := map[string][]engine.Array{}
	for _, g := range groups {
		arrays[g.submission.Engine] = append(arrays[g.submission.Engine], g.submission.Array)
	}
	tasks, silent = map[engine.Key]engine.Task{}, map[string]error{}
	for name := range arrays {
		e, _ := engine.Named(name) // it was checked when the submission was read
		found, err := e.Queue(ctx, arrays[name])
		maps.Copy(tasks, found)
		silent[name] = err
	}
	return tasks, silent
}

// judge completes the state of a shard whose submission and task are known.
func (f *Folder) judge(st *shardState, shard int, isCancelled, answered bool) {
	r, err := f.readRecord(shard)
	s, phase := st.submission, st.task.Phase
	current := s != nil && r.Submission == s.Name
	if s != nil && r.Round == s.Round {
		st.attempts, st.host = r.Attempts, r.Host
	}
	if phase == engine.Accepted {
		phase = engine.Waiting
		if current {
			phase = engine.Running
		}
	}
	switch {
	case errors.As(err, new(foreignError)):
		st.state, st.detail = foreign, err.Error()
	case f.isDone(r):
		st.state = done
	case current && r.Outcome == gaveUp:
		st.state, st.detail = failed, r.Problem
	case phase == engine.Running:
		st.state, st.detail = running, st.task.Reason
	case phase == engine.Waiting:
		st.state, st.detail = waiting, st.task.Reason
	case isCancelled:
		st.state = cancelled
	case phase == engine.Stuck:
		st.state, st.detail = failed, st.task.Reason
	case s == nil:
		st.state, st.detail = missing, "not submitted"
	case !answered:
		st.state = unknown
	case err != nil:
		st.state, st.detail = missing, err.Error()
	case current && r.Outcome == finished:
		st.state, st.detail = missing, f.resultProblem(r)
	default:
		st.state, st.detail = lost, "left the queue unfinished"
		if st.task.Reason != "" {
			st.detail += ": " + st.task.Reason
		}
		if max(st.attempts, st.sent) > s.Resources.Retries {
			st.state = failed
		}
	}
}

func (f *Folder) resultProblem(r record) string {
	return cmp.Or(f.checkResult(r), errors.New("its files are changing")).Error()
}

// tally says "3 done, 1 running".
func tally(states []shardState) string {
	counts := map[state]int{}
	for _, st := range states {
		counts[st.state]++
	}
	var parts []string
	for _, s := range allStates {
		if counts[s] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[s], s))
		}
	}
	return strings.Join(parts, ", ")
}

func shardsIn(states []shardState, wanted func(state) bool) (shards []int) {
	for shard, st := range states {
		if wanted(st.state) {
			shards = append(shards, shard)
		}
	}
	return shards
}
