package placement

// overflow is AthCUDA's rule: a task goes to a device that has a launch for it, and otherwise the CPU
// takes the overflow.
type overflow struct{}

func newOverflow(Job) Policy { return overflow{} }

func (overflow) Place(Task) Where { return DeviceIfFree }
