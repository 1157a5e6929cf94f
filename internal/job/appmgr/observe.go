package appmgr

import (
	"strings"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/event/timeline"
)

// Observe gives a job that has not run yet a recorder, which its services find with timeline.Of.
func (j *Job) Observe(r *timeline.Recorder) {
	names := make([]string, len(j.mgr.graph.Nodes))
	for i, node := range j.mgr.graph.Nodes {
		names[i] = node.Name
	}
	r.Describe(names)
	j.mgr.recorder = r
}

// Recorder is for timeline.Of.
func (m *manager) Recorder() *timeline.Recorder { return m.recorder }

// Component returns the service or algorithm of a name, or nil.
func (j *Job) Component(name string) interfaces.IComponent {
	if in := j.byName[strings.ToLower(name)]; in != nil {
		return in.component
	}
	return nil
}

// Manager returns the job as its services see it.
func (j *Job) Manager() interfaces.IApplicationMgr { return j.mgr }
