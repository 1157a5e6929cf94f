package slot

import "sync/atomic"

// Limit is how many of a job's slots should be in use. A kernel runner moves it while the job runs, and the
// scheduler follows.
type Limit struct {
	usual int
	now   atomic.Int64
}

// NewLimit returns a limit that starts at its usual value.
func NewLimit(usual int) *Limit {
	l := &Limit{usual: usual}
	l.now.Store(int64(usual))
	return l
}

// Usual is the limit of a job that uses no device.
func (l *Limit) Usual() int { return l.usual }

// Get returns the limit.
func (l *Limit) Get() int { return int(l.now.Load()) }

// Set writes only a change, since every worker reads the limit.
func (l *Limit) Set(slots int) {
	if l.Get() != slots {
		l.now.Store(int64(slots))
	}
}
