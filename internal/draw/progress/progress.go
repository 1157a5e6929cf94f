// Package progress says how far a job has come: as a bar on a terminal, or as a line for its log.
package progress

import (
	"fmt"
	"time"

	"github.com/athrun/athrun/internal/amount"
)

// Line is a progress message. expected is negative if it is not known, and rate is events a second.
func Line(done, expected int64, rate float64) string {
	total, speed := "", amount.PlainRate(rate)
	if expected >= 0 {
		total = fmt.Sprintf(" of %d", expected)
	}
	if left, ok := timeLeft(done, expected, rate); ok {
		return fmt.Sprintf("Processed %d%s events (%s events/s, %s left)", done, total, speed, left)
	}
	return fmt.Sprintf("Processed %d%s events (%s events/s)", done, total, speed)
}

// timeLeft rounds up, so that it never says 0s while there is work.
func timeLeft(done, expected int64, rate float64) (string, bool) {
	const longest = 1000 * 24 * time.Hour
	seconds := float64(expected-done) / rate
	if done >= expected || !(seconds < longest.Seconds()) {
		return "", false
	}
	return amount.Clock(time.Duration(seconds*float64(time.Second)) + time.Second/2), true
}
