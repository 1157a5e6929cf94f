package device

// Address is where the device finds the memory, for libraries such as NCCL that take a pointer.
func (a *allocation) Address() uintptr { return uintptr(a.block.Addr) }
