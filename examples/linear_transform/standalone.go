package lineartransform

import (
	"errors"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/core/device"
	"github.com/athrun/athrun/interfaces"
)

func init() {
	core.Declare("LinearTransformStandaloneExampleAlg", func() *standaloneAlg { return &standaloneAlg{sum: defaultSum} })
}

const source = `
extern "C" __global__ void multiply(long long n, float* values, float by) {
  const long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) values[i] *= by;
}`

// standaloneAlg is the escape hatch: its own CUDA C, and explicit calls in place of the runner.
type standaloneAlg struct {
	core.Algorithm `doc:"does the linear transform with its own CUDA C and explicit calls"`

	sum
	StreamPoolSvc interfaces.IStreamPoolSvc
	OnGPU         core.Counter

	gpu      *interfaces.Device
	multiply *device.Function
}

func (a *standaloneAlg) Initialize() (err error) {
	devices := a.StreamPoolSvc.Opened()
	if len(devices) == 0 || !devices[0].Info().GPU {
		a.Log(nil).Info().Msg("There is no GPU: looping on the CPU")
		return nil
	}
	a.gpu = devices[0]
	a.multiply, err = device.Compile(a.gpu, source, "multiply")
	return err
}

func (a *standaloneAlg) Execute(evt *core.Event) error {
	if a.gpu != nil {
		return a.executeOnGPU(evt)
	}
	values := make([]float32, a.ArraySize)
	if err := fillCPU(len(values), values, startValue); err != nil {
		return err
	}
	for i := range values {
		values[i] *= a.Multiplier
	}
	return a.check(values)
}

func (a *standaloneAlg) executeOnGPU(evt *core.Event) error {
	pinned, err := device.AllocPinned[float32](a.gpu, a.ArraySize)
	if err != nil {
		return err
	}
	defer pinned.Free()
	buffer, err := device.Alloc[float32](a.gpu, a.ArraySize)
	if err != nil {
		return err
	}
	defer buffer.Free()
	values := pinned.Slice()
	if err := fillCPU(len(values), values, startValue); err != nil {
		return err
	}

	holder := a.StreamPoolSvc.Get(evt, a.gpu)
	defer holder.Release()
	stream, block := holder.Stream(), a.multiply.BlockSize()
	err = errors.Join(
		buffer.CopyIn(stream, values),
		a.multiply.Launch(stream, device.Dim{X: (len(values) + block - 1) / block}, device.Dim{X: block},
			device.Value(len(values)), buffer.Arg(), device.Value(a.Multiplier)),
		buffer.CopyOut(stream, values),
	)
	// Also after an error: the memory must not be freed under work that did get enqueued.
	evt.Block(func() { err = errors.Join(err, stream.Synchronize()) })
	if err != nil {
		return err
	}
	a.OnGPU.Add(evt, 1)
	return a.check(values)
}

func (a *standaloneAlg) Finalize() error {
	a.Log(nil).Info().Msgf("Event(s) transformed on the GPU: %d", a.OnGPU.Total())
	return nil
}
