package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/internal/device/launch"
)

// failed returns the error that ended the use of the device, or nil.
func (e *engine) failed() error {
	if failure := e.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

// CopyFailed implements launch.Launcher.
func (e *engine) CopyFailed(err error) error { return e.escalate(err, nil) }

// escalate makes an error of the driver fatal, and returns any other as it is. The first fatal error
// ends the use of the device: the log gets what was in flight, every waiting task fails, and so does
// the job. staging is the task that met the error before it was queued, or nil.
func (e *engine) escalate(err error, staging *launch.Task) error {
	fromDriver := errors.Is(err, gpu.ErrDevice) || errors.Is(err, gpu.ErrOutOfMemory)
	if !fromDriver || errors.Is(err, interfaces.ErrFatal) {
		return err
	}
	fatal := fmt.Errorf("%w on %s: %w", interfaces.ErrFatal, e.label, err)
	first := e.failure.CompareAndSwap(nil, &fatal)
	if !first {
		return fatal
	}

	e.mu.Lock()
	e.collect()
	entries := e.unfinishedEntries()
	e.watchAll()
	e.mu.Unlock()

	if staging != nil {
		name := staging.Kernel().Name
		entries[name] = append(entries[name], staging.Entry())
	}
	log := e.config.Job.Log()
	log.Error().Msg(fatal.Error())
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		entries[name] = slices.Compact(slices.Sorted(slices.Values(entries[name])))
		log.Error().Msgf("In flight on %s: %s for event(s) %s", e.label, name, strings.Trim(fmt.Sprint(entries[name]), "[]"))
	}
	return fatal
}

// unfinishedEntries lists, by kernel, the events of the tasks in flight or waiting. The caller holds mu.
func (e *engine) unfinishedEntries() map[string][]int64 {
	entries := map[string][]int64{}
	add := func(rec *record, entry int64) { entries[rec.name] = append(entries[rec.name], entry) }
	addChains := func(chains []*launch.Chain) {
		for _, ch := range chains {
			for _, t := range ch.Tasks() {
				add(e.records.ofKernel(t.Kernel()), t.Entry())
			}
		}
	}
	for _, f := range e.flights {
		addChains(f.batch.Chains)
		if f.handWritten != nil {
			add(f.record, f.handWritten.entry)
		}
	}
	for _, g := range e.waiting {
		addChains(g.chains)
	}
	addChains(e.held)
	return entries
}
