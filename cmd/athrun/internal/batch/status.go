package batch

import (
	"cmp"
	"context"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/athrun/athrun/cmd/athrun/internal/batch/engine"
)

// Status prints every shard's state, and the ends of the logs of some that failed. If an engine does
// not answer it prints what it can, and returns that error.
func (f *Folder) Status(ctx context.Context, w io.Writer) error {
	states, err := f.survey(ctx, nil)
	if states == nil {
		return err
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	printer{table}.linef("SHARD\tENTRIES\tSTATE\tSAVED\tATTEMPTS\tHOST\tDETAIL")
	for shard, st := range states {
		first, end := f.plan.entries(shard)
		saved := end - first
		if st.state != done {
			saved = f.savedEvents(shard)
		}
		printer{table}.linef("%d\t[%d, %d)\t%s\t%d\t%d\t%s\t%s", shard, first, end, st.state, saved, st.attempts, cmp.Or(st.host, "-"), st.detail)
	}
	_ = table.Flush() // a Builder takes every write
	out := printer{w}
	for line := range strings.Lines(text.String()) {
		out.linef("%s", strings.TrimRight(line, " \n"))
	}
	f.printFailures(out, states)
	out.linef("\n%d shard(s): %s", len(states), tally(states))
	switch {
	case slices.ContainsFunc(states, func(st shardState) bool { return st.state != done && !st.state.live() }):
		out.linef("The same athrun submit command redoes the shards that are neither done nor queued.")
	case len(shardsIn(states, state.live)) == 0:
		out.linef("Unless submit --wait has done so, athrun merge makes the job's files from them.")
	}
	return err
}

// printFailures is brief, since thousands of shards tend to fail for one reason.
func (f *Folder) printFailures(out printer, states []shardState) {
	const mostShown = 5
	shards := shardsIn(states, func(s state) bool { return s == failed || s == lost })
	for _, shard := range shards[:min(len(shards), mostShown)] {
		s := states[shard].submission
		out.linef("\nShard %d %s: %s", shard, states[shard].state, states[shard].detail)
		if reason := s.LastHold(shard); reason != "" && !strings.Contains(states[shard].detail, reason) {
			out.linef("  It was last held because: %s", reason)
		}
		for _, name := range []string{path.Join(shardFolder(shard), logName), s.Output(shard), path.Join(s.Folder(), engine.PoolOutput)} {
			if lines := tail(f.path(name)); len(lines) > 0 {
				out.linef("  %s ends with:\n    %s", f.shown(name), strings.Join(lines, "\n    "))
			}
		}
	}
	if len(shards) > mostShown {
		out.linef("\nThe logs of the other %d are %s", len(shards)-mostShown, f.shown(shardsName, "SHARD", logName))
	}
}

// tail returns the last lines of a file, if it can be read.
func tail(path string) []string {
	const mostLines, mostBytes = 20, 16 << 10
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	_, _ = file.Seek(-mostBytes, io.SeekEnd) // it fails on a shorter file, which is then read whole
	text, _ := io.ReadAll(io.LimitReader(file, mostBytes))
	lines := strings.FieldsFunc(strings.ToValidUTF8(string(text), ""), func(r rune) bool { return r == '\n' })
	return lines[max(0, len(lines)-mostLines):]
}
