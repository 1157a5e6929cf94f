package gemm

import (
	"cmp"

	"github.com/athrun/athrun/internal/device/gpu"
)

// team is the streams that share one stage of the pipeline.
type team []*gpu.Stream

// grow makes streams until there are n.
func (t *team) grow(device *gpu.Device, n int) error {
	for len(*t) < n {
		stream, err := device.NewStream()
		if err != nil {
			return err
		}
		*t = append(*t, stream)
	}
	return nil
}

// waitFor holds the team's later work until the mark is reached.
func (t team) waitFor(m *mark) error {
	for _, stream := range t {
		for _, event := range m.events[:m.set] {
			if err := stream.WaitFor(event); err != nil {
				return err
			}
		}
	}
	return nil
}

// record sets the mark at the present end of the team's work.
func (t team) record(m *mark) error {
	for i, stream := range t {
		if i == len(m.events) {
			event, err := stream.Device().NewEvent(true)
			if err != nil {
				return err
			}
			m.events = append(m.events, event)
		}
		if err := stream.Record(m.events[i]); err != nil {
			return err
		}
	}
	m.set = len(t)
	return nil
}

func (t team) each(f func(*gpu.Stream) error) (err error) {
	for _, stream := range t {
		err = cmp.Or(err, f(stream))
	}
	return err
}

// mark is a point in each stream of a team. One that is not set counts as reached.
type mark struct {
	events []*gpu.Event
	set    int // how many of them are recorded
}

func (m *mark) wait() (err error) {
	for _, event := range m.events[:m.set] {
		err = cmp.Or(err, event.Wait())
	}
	return err
}

func (m *mark) close() (err error) {
	for _, event := range m.events {
		err = cmp.Or(err, event.Close())
	}
	return err
}
