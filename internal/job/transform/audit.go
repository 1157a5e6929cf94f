package transform

import (
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/job/audit"
	"github.com/athrun/athrun/internal/job/plan"
	"github.com/athrun/athrun/internal/twin"
)

// auditExecutions has the auditors told of every execution. They come inside any other supervision, so
// that they see the algorithm's work alone.
func auditExecutions(p *plan.Plan, auditors *audit.Auditors) {
	audited := func(c *slot.Cursor, execute func() error) error {
		step := interfaces.Audit{Component: *c.Algorithm(), Step: interfaces.ExecuteStep, Event: twin.Event(c)}
		return auditors.Execution(step, execute, c.Rejected)
	}
	p.OnConnected = append(p.OnConnected, func(_ *interfaces.Graph, layout *slot.Layout) {
		outer := layout.Supervise
		layout.Supervise = audited
		if outer != nil {
			layout.Supervise = func(c *slot.Cursor, execute func() error) error {
				return outer(c, func() error { return audited(c, execute) })
			}
		}
	})
}
