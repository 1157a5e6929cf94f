package avalancheschedulersvc

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/athrun/athrun/interfaces"
)

// shownRows is how much of a table is printed at INFO; the rest is at DEBUG, and in the summary.
const shownRows = 40

// sums adds up the slots' counts for each node.
func (s *service) sums() []counts {
	sums := make([]counts, s.program.root)
	s.pool.each(func(e *event) {
		if e.lane != nil { // its counts go to its event
			return
		}
		for i, c := range e.counts[:len(sums)] {
			sums[i].merge(c)
		}
	})
	return sums
}

func (s *service) totals() []interfaces.AlgorithmSummary {
	sums := s.sums()
	elapsed := cmp.Or(s.pool.ended.Load(), clock()) - s.pool.began
	working := workingTimes(sums, clockCost(), elapsed*int64(s.ThreadPoolSize))
	totals := make([]interfaces.AlgorithmSummary, len(sums))
	for i, c := range sums {
		scale := float64(c.executions()) / float64(max(c.timed, 1)) / 1e9
		if s.program.nodes[i].OnDemand {
			c.decided = c.passed
		}
		totals[i] = interfaces.AlgorithmSummary{Executed: c.decided + c.failed, Passed: c.passed, Repeated: c.repeated, Seconds: working[i] / 1e9, WaitSeconds: scale * float64(c.waited)}
	}
	return totals
}

func (s *service) Report(summary *interfaces.Summary) {
	if s.pool != nil {
		for i, total := range s.totals() {
			summary.Algorithms[s.program.nodes[i].Name] = total
		}
	}
}

func (s *service) Stop() error {
	if s.pool != nil && s.Log(nil).Info().Enabled() {
		// These include the runs that this one continues or merges.
		counts, totals := s.ApplicationMgr.Counts(), make([]interfaces.AlgorithmSummary, s.program.root)
		for i := range totals {
			totals[i] = counts.Algorithms[s.program.nodes[i].Name]
		}
		s.printTable("Cut flow\tExecuted\tPassed\tShare\t", s.cutFlow(totals))
		if s.program.routes != nil {
			s.printYields(s.program.routes.table.CutFlow.Flows())
		}
		s.printTable("Time per algorithm\tExecuted\tWorking (s)\tWaiting (s)\tMean (µs)\t", s.times(totals))
	}
	return nil
}

// cutFlow follows the control flow. A shared sequence shows its members only the first time.
func (s *service) cutFlow(totals []interfaces.AlgorithmSummary) (rows []string) {
	expanded := map[int]bool{}
	var list func(nodes []int, indent, note string)
	list = func(nodes []int, indent, note string) {
		for _, i := range nodes {
			n, t, share := &s.program.nodes[i], totals[i], "-"
			if t.Executed > 0 {
				share = fmt.Sprintf("%.2f%%", 100*float64(t.Passed)/float64(t.Executed))
			}
			rows = append(rows, fmt.Sprintf("%s%s%s\t%d\t%d\t%s\t", indent, n.Name, note, t.Executed, t.Passed, share))
			switch {
			case expanded[i]:
			case n.Views != nil:
				list(n.Below(), indent+"  ", " (in each view)")
			default:
				list(n.Below(), indent+"  ", "")
			}
			expanded[i] = true
		}
	}
	list(s.program.graph.Top, "  ", "")
	return rows
}

// printYields shows the weighted cut flow of each process.
func (s *service) printYields(flows []interfaces.CutFlow) {
	for _, flow := range flows {
		var rows []string
		for _, step := range flow.Steps {
			rows = append(rows, fmt.Sprintf("  %s%s\t%d\t%.6g\t± %.3g\t", strings.Repeat("  ", step.Depth), step.Name, step.Events, step.Yield, step.Error))
		}
		s.printTable(fmt.Sprintf("Yields of %s\tPassed\tWeighted\t\t", cmp.Or(strings.TrimSpace(flow.Process+" "+flow.Variation), "the job")), rows)
	}
}

func (s *service) times(totals []interfaces.AlgorithmSummary) (rows []string) {
	var algorithms []int
	for i := range totals {
		if s.program.nodes[i].Sequence == nil && totals[i].Executed+totals[i].Repeated > 0 {
			algorithms = append(algorithms, i)
		}
	}
	whole := func(i int) float64 { return totals[i].Seconds + totals[i].WaitSeconds }
	slices.SortStableFunc(algorithms, func(a, b int) int { return cmp.Compare(whole(b), whole(a)) })
	sums := s.sums()
	for _, i := range algorithms {
		t, note := totals[i], ""
		t.Executed += t.Repeated
		if sums[i].samples < t.Executed {
			note = "estimated"
		}
		rows = append(rows, fmt.Sprintf("  %s\t%d\t%.3f\t%.3f\t%.2f\t%s", s.program.nodes[i].Name, t.Executed, t.Seconds, t.WaitSeconds, 1e6*whole(i)/float64(t.Executed), note))
	}
	return rows
}

func (s *service) printTable(header string, rows []string) {
	log := s.Log(nil)
	hidden := 0
	if !log.Debug().Enabled() && len(rows) > shownRows {
		rows, hidden = rows[:shownRows], len(rows)-shownRows
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, strings.Join(append([]string{header}, rows...), "\n")) // a Builder cannot fail
	_ = table.Flush()
	for line := range strings.Lines(text.String()) {
		log.Info().Msg(strings.TrimRight(line, " \n"))
	}
	if hidden > 0 {
		log.Info().Msgf("  and %d more, shown with OutputLevel DEBUG", hidden)
	}
}
