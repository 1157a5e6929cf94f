package kernelrunnersvc

import (
	"maps"
	"slices"

	"github.com/athrun/athrun/interfaces"
)

// Report adds to the summary, as a job may have several runners.
func (s *service) Report(summary *interfaces.Summary) {
	if s.runner != nil {
		s.runner.Report(summary)
	}
}

// totals are this runner's. Earlier runs are not counted by runner, so after a resume or a merge they
// are the whole job's.
func (s *service) totals() *interfaces.Summary {
	if job := s.ApplicationMgr.Counts(); job.Events.Resumed > 0 {
		return job
	}
	own := &interfaces.Summary{Kernels: map[string]interfaces.KernelSummary{}}
	s.Report(own)
	return own
}

func (s *service) printTotals() {
	totals := s.totals()
	log := s.Log(nil)
	for _, name := range slices.Sorted(maps.Keys(totals.Kernels)) {
		if k := totals.Kernels[name]; k.Launches > 0 {
			log.Info().Msgf("%s: %d launch(es) of %.1f task(s), %d task(s) on the CPU; %.1f MB in, %.1f MB out",
				name, k.Launches, k.MeanBatch, k.Tasks["cpu"], float64(k.BytesIn)/1e6, float64(k.BytesOut)/1e6)
		}
	}
	log.Info().Msgf("All task(s) executed: %d", totals.Tasks.All)
	log.Info().Msgf("GPU task(s) executed: %d (%d%%)", totals.Tasks.GPU, 100*totals.Tasks.GPU/max(totals.Tasks.All, 1))
	for _, advice := range s.runner.Advise() {
		if advice.FellBack {
			log.Warn().Msg(advice.Text)
		} else {
			log.Info().Msg(advice.Text)
		}
	}
}
