package placement

// allGPU runs every task on a device, however long it has to wait.
type allGPU struct{}

func newGPU(Job) Policy { return allGPU{} }

func (allGPU) Place(Task) Where { return Device }
