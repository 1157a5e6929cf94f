package eventloopmgr

import (
	"time"

	meter "github.com/athrun/athrun/internal/draw/progress"
)

const progressPeriod = 10 * time.Second

// progress remembers the last progress message.
type progress struct {
	events int64
	at     time.Duration
	// shown means that a progress bar stands in for the periodic message.
	shown bool
}

func (p *progress) due(loop *service, retired int64, now time.Duration) bool {
	every := loop.EventPrintoutInterval
	if every > 0 {
		return retired-loop.first-p.events >= every
	}
	return !p.shown && now-p.at >= progressPeriod
}

func (p *progress) print(loop *service, retired int64, now time.Duration) {
	for p.due(loop, retired, now) {
		p.events, p.at = p.events+loop.EventPrintoutInterval, now
		if loop.EventPrintoutInterval == 0 {
			p.events = retired - loop.first
		}
		loop.Log(nil).Info().Msg(meter.Line(p.events, loop.expected, float64(retired-loop.first)/now.Seconds()))
	}
}
