package placement

// allCPU runs every task on the CPU. It is also the policy of a job without a device.
type allCPU struct{}

func newCPU(Job) Policy { return allCPU{} }

func (allCPU) Place(Task) Where { return CPU }
