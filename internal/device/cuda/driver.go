//go:build cuda

package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/athrun/athrun/internal/device/gpu"
)

// List describes the usable GPUs, or says why there are none.
func List() ([]gpu.Info, error) {
	gpus, err := inspectAll()
	if err != nil {
		return nil, err
	}
	var infos []gpu.Info
	var why error
	for _, d := range gpus {
		if err := d.findCompiler(); err != nil {
			why = cmp.Or(why, err)
		} else {
			infos = append(infos, d.info)
		}
	}
	if infos == nil {
		return nil, why
	}
	return infos, nil
}

type driver struct {
	device  cu.Device
	info    gpu.Info
	arch    int
	context cu.CUContext

	mu      sync.Mutex
	modules []cu.Module
}

// inspectAll returns every visible GPU, unopened, or says why there are none.
func inspectAll() ([]*driver, error) {
	if err := loadDriver(); err != nil {
		return nil, err
	}
	n, err := cu.NumDevices()
	if err != nil || n == 0 {
		return nil, cmp.Or(check("counting GPUs", err), errors.New("the NVIDIA driver finds no GPU"))
	}
	gpus := make([]*driver, n)
	for id := range gpus {
		if gpus[id], err = inspect(id); err != nil {
			return nil, err
		}
	}
	return gpus, nil
}

// findCompiler says why kernels cannot be compiled for the GPU, if so.
func (d *driver) findCompiler() error {
	c, err := loadNVRTC()
	if err != nil {
		return err
	}
	if _, err := c.target(d.arch); err != nil {
		return fmt.Errorf("GPU %d (%s) is too old: %w", d.info.ID, d.info.Name, err)
	}
	return nil
}

func inspect(id int) (*driver, error) {
	device, err := cu.GetDevice(id)
	if err != nil {
		return nil, check(fmt.Sprint("finding GPU ", id), err)
	}
	attribute := func(a cu.DeviceAttribute) int {
		value, failed := device.Attribute(a)
		err = cmp.Or(err, failed)
		return value
	}
	name, noName := device.Name()
	memory, noMemory := device.TotalMem()
	d := &driver{device: device, arch: 10*attribute(cu.ComputeCapabilityMajor) + attribute(cu.ComputeCapabilityMinor)}
	d.info = gpu.Info{
		ID: id, Name: name, GPU: true, Memory: memory,
		MaxThreadsPerBlock: attribute(cu.MaxThreadsPerBlock),
		ConcurrentKernels:  attribute(cu.ConcurrentKernels) != 0,
		Multiprocessors:    attribute(cu.MultiprocessorCount),
	}
	return d, check(fmt.Sprint("describing GPU ", id), cmp.Or(err, noName, noMemory))
}

// Open starts using a GPU, through the primary context that libraries such as cuBLAS share.
func Open(id int) (gpu.Driver, error) {
	gpus, err := inspectAll()
	if err != nil {
		return nil, err
	}
	if id < 0 || id >= len(gpus) {
		return nil, fmt.Errorf("%w %d: %d visible, numbered from 0", gpu.ErrNoSuchGPU, id, len(gpus))
	}
	d := gpus[id]
	if err := d.findCompiler(); err != nil {
		return nil, err
	}
	if d.context, err = d.device.RetainPrimaryCtx(); err != nil {
		return nil, check(fmt.Sprint("opening GPU ", id), err)
	}
	return d, nil
}

// with runs f with the device's context current. That is a property of the thread, so the goroutine
// must stay on it.
func (d *driver) with(f func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cu.SetCurrentContext(d.context); err != nil {
		return check("selecting the GPU", err)
	}
	return f()
}

func (d *driver) Info() gpu.Info { return d.info }

func (d *driver) Alloc(bytes int64, pinned bool) (addr gpu.Addr, err error) {
	err = d.with(func() error {
		if pinned {
			addr, err = allocPinned(bytes)
			return err
		}
		pointer, err := cu.MemAlloc(bytes)
		addr = gpu.Addr(pointer)
		return check("allocating device memory", err)
	})
	return addr, err
}

func (d *driver) Free(addr gpu.Addr, pinned bool) error {
	return d.with(func() error {
		if pinned {
			return check("freeing pinned memory", cu.MemFreeHost(unsafe.Pointer(&addr.Bytes(1)[0])))
		}
		return check("freeing device memory", cu.MemFree(cu.DevicePtr(addr)))
	})
}

type function struct {
	cu        cu.Function
	launching string // for errors
	blockSize int
}

func (f *function) BlockSize() int { return f.blockSize }

func (d *driver) Load(p gpu.Program) (functions []gpu.Function, err error) {
	code, err := Compile(p, d.arch)
	if err != nil {
		return nil, err
	}
	err = d.with(func() error {
		module, err := cu.LoadData(string(code))
		if err != nil {
			return check("loading "+p.Name, err)
		}
		d.mu.Lock()
		d.modules = append(d.modules, module)
		d.mu.Unlock()
		for _, entry := range p.Entries {
			f := &function{launching: "launching " + p.Name}
			if f.cu, err = module.Function(entry.Name); errors.Is(err, cu.NotFound) {
				return fmt.Errorf("the source of %s has no extern \"C\" __global__ function %s", p.Name, entry.Name)
			} else if err != nil {
				return check("loading "+p.Name, err)
			}
			if f.blockSize, err = fullestBlock(f.cu); err != nil {
				return err
			}
			functions = append(functions, f)
		}
		return nil
	})
	return functions, err
}

// fullestBlock returns the block size that keeps the most threads resident. Among equals it
// prefers 128, which measures best: a larger block holds its place until its slowest warp ends.
func fullestBlock(f cu.Function) (best int, err error) {
	most := -1
	for _, size := range []int{128, 256, 64, 32} {
		blocks, err := f.MaxActiveBlocksPerMultiProcessor(size, 0)
		if err != nil {
			return 0, check("asking for a kernel's occupancy", err)
		}
		if blocks*size > most {
			best, most = size, blocks*size
		}
	}
	return best, nil
}

func (d *driver) Close() error {
	err := d.with(func() (err error) {
		for _, module := range d.modules {
			err = cmp.Or(err, check("unloading kernels", module.Unload()))
		}
		return err
	})
	d.modules = nil
	return cmp.Or(err, check("releasing the GPU", d.device.ReleasePrimaryCtx()))
}
