package eventloopmgr

import (
	"fmt"
	"time"
)

const progressPeriod = 10 * time.Second

// progress remembers the last progress message.
type progress struct {
	events int64
	at     time.Duration
}

func (p *progress) due(loop *service, retired int64, now time.Duration) bool {
	if every := loop.EventPrintoutInterval; every > 0 {
		return retired-loop.first-p.events >= every
	}
	return now-p.at >= progressPeriod
}

func (p *progress) print(loop *service, retired int64, now time.Duration) {
	for p.due(loop, retired, now) {
		p.events, p.at = p.events+loop.EventPrintoutInterval, now
		if loop.EventPrintoutInterval == 0 {
			p.events = retired - loop.first
		}
		total := ""
		if loop.expected >= 0 {
			total = fmt.Sprintf(" of %d", loop.expected)
		}
		loop.Log(nil).Info().Msgf("Processed %d%s events (%.0f events/s)", p.events, total, float64(retired-loop.first)/now.Seconds())
	}
}
