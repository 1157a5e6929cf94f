package wiring

import "github.com/athrun/athrun/interfaces"

// describedFailures is how many failed events a summary gives with their errors.
const describedFailures = 1000

// AddFailure lists a failed event after those that a summary has. It does not count it.
func AddFailure(to *interfaces.EventSummary, failure interfaces.EventFailure) {
	if len(to.Failures) < describedFailures {
		to.Failures = append(to.Failures, failure)
	} else {
		to.FurtherFailed = append(to.FurtherFailed, failure.Entry)
	}
}

// AddFailures lists the failed events of a later summary.
func AddFailures(to *interfaces.EventSummary, later interfaces.EventSummary) {
	for _, failure := range later.Failures {
		AddFailure(to, failure)
	}
	to.FurtherFailed = append(to.FurtherFailed, later.FurtherFailed...)
}
