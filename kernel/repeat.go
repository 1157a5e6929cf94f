package kernel

import (
	"errors"
	"fmt"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/twin"
)

// ErrUnfinished is wrapped by the error of a [Repeat] whose last round asked for another. The arrays
// are as that round left them, so a caller that wants no more rounds may go on.
var ErrUnfinished = errors.New("the loop has not ended")

// Repeat runs tasks round after round, until a round leaves again[0] at 0. It returns when they have ended,
// with the number of rounds, which is from 1 to most and the same on every device. most is up to 65,536.
//
// The body is called once. The tasks that it gives its runner, itself or through package reduce, make up
// a round. They run only after it has returned, so it cannot read their results. again[0] is 0 as each round
// begins, and a kernel asks for another with atomic.Or. All other arrays keep their contents from round to round.
//
// A device gets many rounds at once, and skips those after the last. So the host waits once or a few times,
// and not in each round.
func Repeat(evt *interfaces.Event, runner interfaces.IKernelRunnerSvc, most int, body func(runner interfaces.IKernelRunnerSvc, again Array[int32]) error) (rounds int, err error) {
	if _, nested := runner.(launch.Recorder); nested {
		return 0, errors.New("the body of a loop cannot have another loop")
	}
	if err := launch.CheckRounds(most); err != nil {
		return 0, err
	}
	r := &recorder{runner, launch.NewLoop(twin.Cursor(evt))}
	loop := r.loop
	if err := r.record(body); err != nil {
		return 0, err
	}
	rounds, done, err := loop.Run(most, func(t *launch.Task) error { return runner.Execute(evt, (*Task)(t)) })
	if err == nil && !done {
		err = fmt.Errorf("%w after %d rounds", ErrUnfinished, rounds)
	}
	return rounds, err
}

// recorder is the runner of a loop's body.
type recorder struct {
	interfaces.IKernelRunnerSvc
	loop *launch.Loop // nil once the body has returned
}

var _ launch.Recorder = (*recorder)(nil)

func (r *recorder) Loop() *launch.Loop { return r.loop }

func (r *recorder) record(body func(interfaces.IKernelRunnerSvc, Array[int32]) error) error {
	defer func() {
		r.loop.Close()
		r.loop = nil
	}()
	return body(r, arrayOf[int32](r.loop.Flag))
}

func (r *recorder) Execute(_ *interfaces.Event, task interfaces.IKernelTask) error {
	t, ok := task.(*Task)
	switch {
	case r.loop == nil:
		return errors.New("the runner of a loop's body was used after the body had returned")
	case !ok || t == nil:
		return fmt.Errorf("a loop cannot repeat a %T; make hand-written code a device.Work", task)
	}
	return r.loop.Add(t.twin())
}
