// Package streampoolsvc declares StreamPoolSvc, which opens the job's devices and lends their streams.
package streampoolsvc

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/core/device"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/internal/event/timeline"
	"github.com/athrun/athrun/internal/twin"
	"github.com/athrun/athrun/internal/wiring"
)

func init() {
	core.Declare("StreamPoolSvc", func() *service { return &service{NStreams: 8, Backend: "cuda"} })
}

const maxStreams = 1024

type service struct {
	core.Service `doc:"opens the job's devices and lends their streams"`

	NStreams        int    `doc:"streams on each device"`
	Backend         string `doc:"cuda, or host for devices made of goroutines, which are for tests"`
	Devices         []int  `doc:"devices to use, numbered as CUDA_VISIBLE_DEVICES has them; by default all"`
	DeviceMemory    int64  `doc:"most bytes to take on each device; 0: nine tenths of it"`
	PinnedMemory    int64  `doc:"most bytes of host memory to pin for each device; 0: 16 GiB"`
	CallbackWorkers int    `doc:"most stream callbacks running at once on each device; 0: 4"`
	ApplicationMgr  interfaces.IApplicationMgr

	devices []*interfaces.Device
	pools   map[*interfaces.Device]*pool // fixed by Initialize
}

// pool holds one device's streams. Its fields are fixed by Initialize; free is the only shared state.
type pool struct {
	all     []*interfaces.Stream
	free    chan *interfaces.Stream
	release func(*interfaces.Stream) // made once, so that lending allocates nothing
}

func (s *pool) close() (err error) {
	for _, stream := range s.all {
		err = cmp.Or(err, stream.Close())
	}
	return err
}

func (s *service) Validate() error {
	var errs []error
	if s.NStreams < 0 || s.NStreams > maxStreams {
		errs = append(errs, fmt.Errorf("NStreams is %d; want 0 to %d", s.NStreams, maxStreams))
	}
	if s.Backend != "cuda" && s.Backend != "host" {
		errs = append(errs, fmt.Errorf("the Backend is %q; want cuda or host", s.Backend))
	}
	if s.DeviceMemory < 0 || s.PinnedMemory < 0 || s.CallbackWorkers < 0 {
		errs = append(errs, errors.New("DeviceMemory, PinnedMemory and CallbackWorkers cannot be negative"))
	}
	if ids := slices.Compact(slices.Sorted(slices.Values(s.Devices))); len(ids) != len(s.Devices) || len(ids) > 0 && ids[0] < 0 {
		errs = append(errs, fmt.Errorf("the Devices are %v; want distinct numbers from 0", s.Devices))
	}
	return errors.Join(errs...)
}

func (s *service) Initialize() error {
	required := s.ApplicationMgr.Settings().Device == "gpu"
	if required && s.Backend == "host" {
		return errors.New("the device is to be gpu, but the Backend is host; to put every task on a host device, set KernelRunnerSvc.Placement=gpu in place of --device gpu")
	}
	s.pools = map[*interfaces.Device]*pool{}
	ids, why := s.choose()
	for _, id := range ids {
		// A GPU may be busy or too old. The job goes on without it, unless it demands that very one.
		err := s.open(id)
		if errors.Is(err, gpu.ErrNoSuchGPU) || err != nil && required && len(s.Devices) > 0 {
			return errors.Join(err, s.close())
		}
		if err != nil {
			s.Log(nil).Warn().Msgf("GPU %d cannot be used: %v", id, err)
			why = cmp.Or(why, err)
		}
	}
	if len(s.devices) == 0 {
		if required {
			return fmt.Errorf("the device is to be gpu, but %w", why)
		}
		s.Log(nil).Info().Msgf("No GPU is used: %v", why)
		s.Log(nil).Info().Msg("Everything will run on the CPU")
	}
	s.Log(nil).Info().Msgf("Allocated %d stream(s)", s.NStreams*len(s.devices))
	return nil
}

var _ wiring.DeviceForecaster = (*service)(nil)

// ExpectsDevices implements wiring.DeviceForecaster.
func (s *service) ExpectsDevices() bool {
	ids, _ := s.choose() // Initialize says why there are none
	return len(ids) > 0
}

// choose returns the devices to open, or why there are none.
func (s *service) choose() ([]int, error) {
	switch {
	case s.ApplicationMgr.Settings().Device == "cpu":
		return nil, errors.New("the device is set to cpu")
	case s.NStreams == 0:
		return nil, errors.New("NStreams is 0")
	case s.Backend == "host" && len(s.Devices) == 0:
		return []int{0}, nil
	case s.Backend == "host":
		return s.Devices, nil
	}
	gpus, err := device.GPUs()
	if err != nil {
		return nil, err
	}
	if len(s.Devices) > 0 {
		return s.Devices, nil
	}
	var ids []int
	for _, info := range gpus {
		ids = append(ids, info.ID)
	}
	return ids, nil
}

func (s *service) open(id int) error {
	open := device.OpenGPU
	if s.Backend == "host" {
		open = device.OpenHost
	}
	d, err := open(id, device.Limits{DeviceMemory: s.DeviceMemory, PinnedMemory: s.PinnedMemory, Callbacks: s.CallbackWorkers})
	if err != nil {
		return err
	}
	twin.Device(d).Observe(timeline.Of(s.ApplicationMgr))
	twin.Device(d).WarnBy(func(text string) { s.Log(nil).Warn().Msg(text) })
	pool := &pool{free: make(chan *interfaces.Stream, s.NStreams)}
	pool.release = func(stream *interfaces.Stream) {
		twin.Stream(stream).CheckRelease()
		select {
		case pool.free <- stream:
		default:
			s.Log(nil).Error().Msg("A stream was released twice, through copies of one holder")
		}
	}
	for range s.NStreams {
		stream, err := d.NewStream()
		if err != nil {
			return cmp.Or(err, pool.close(), d.Close())
		}
		pool.all = append(pool.all, stream)
		pool.free <- stream
	}
	s.devices, s.pools[d] = append(s.devices, d), pool
	s.printBox(d.Info())
	return nil
}

func (s *service) printBox(info interfaces.DeviceInfo) {
	lines := []string{
		fmt.Sprint("Device ID: ", info.ID),
		"Name: " + info.Name,
		fmt.Sprint("Max. threads per block: ", info.MaxThreadsPerBlock),
		fmt.Sprint("Concurrent kernels: ", info.ConcurrentKernels),
		fmt.Sprintf("Total memory: %d MiB", info.Memory>>20),
	}
	width := len(slices.MaxFunc(lines, func(a, b string) int { return len(a) - len(b) }))
	rule := "+" + strings.Repeat("-", width+2) + "+"
	s.Log(nil).Info().Msg(rule)
	for _, line := range lines {
		s.Log(nil).Info().Msgf("| %-*s |", width, line)
	}
	s.Log(nil).Info().Msg(rule)
}

func (s *service) Finalize() error {
	for _, d := range s.devices {
		if pool := s.pools[d]; len(pool.free) < len(pool.all) {
			s.Log(nil).Warn().Msgf("%d stream holder(s) were never released", len(pool.all)-len(pool.free))
		}
	}
	streams := s.NStreams * len(s.devices)
	err := s.close()
	s.Log(nil).Info().Msgf("Destroyed %d stream(s)", streams)
	if s.ApplicationMgr.Err() != nil && err != nil {
		// A device that has failed the job fails again as it is closed.
		s.Log(nil).Debug().Msg(err.Error())
		return nil
	}
	return err
}

func (s *service) close() (err error) {
	for _, d := range s.devices {
		err = cmp.Or(err, s.pools[d].close(), d.Close())
	}
	return err
}

func (s *service) Opened() []*interfaces.Device { return s.devices }

func (s *service) Empty() bool {
	return !slices.ContainsFunc(s.devices, func(d *interfaces.Device) bool { return len(s.pools[d].free) > 0 })
}

func (s *service) TryGet(d *interfaces.Device) interfaces.StreamHolder {
	if pool := s.pools[d]; pool != nil {
		select {
		case stream := <-pool.free:
			return interfaces.HoldStream(stream, pool.release)
		default:
		}
	}
	return interfaces.StreamHolder{}
}

func (s *service) Get(evt *interfaces.Event, d *interfaces.Device) interfaces.StreamHolder {
	holder := s.TryGet(d)
	if pool := s.pools[d]; holder.Empty() && pool != nil {
		evt.Block(func() {
			twin.Device(d).Demand(func() { holder = interfaces.HoldStream(<-pool.free, pool.release) })
		})
	}
	return holder
}
