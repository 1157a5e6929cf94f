// Package incidentsvc declares IncidentSvc, through which components hear of the beginning and end
// of files, runs and events, and of users' own incidents.
package incidentsvc

import (
	"errors"
	"reflect"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/guard"
)

func init() { core.Declare("IncidentSvc", func() *service { return new(service) }) }

// service needs no lock: listeners are added during initialisation, which is serial.
type service struct {
	core.Service `doc:"tells listeners of the beginning and end of files, runs and events"`

	listeners    [interfaces.EventsRetired + 1][]func(interfaces.Incident) error
	ofUsersKinds map[reflect.Type][]any
	started      bool
}

func (s *service) Listen(kind interfaces.IncidentKind, listener func(interfaces.Incident) error) {
	if s.started {
		guard.Fail("%s: Listen must be called in Initialize, before the job starts", s.Name())
	}
	if kind < 0 || int(kind) >= len(s.listeners) || listener == nil {
		guard.Fail("%s: Listen needs a kind of incident and a function", s.Name())
	}
	s.listeners[kind] = append(s.listeners[kind], listener)
}

var _ interfaces.IUserIncidentSvc = (*service)(nil)

func (s *service) ListenTo(kind reflect.Type, listener any) {
	if s.started {
		guard.Fail("%s: Listen must be called in Initialize, before the job starts", s.Name())
	}
	if s.ofUsersKinds == nil {
		s.ofUsersKinds = map[reflect.Type][]any{}
	}
	s.ofUsersKinds[kind] = append(s.ofUsersKinds[kind], listener)
}

func (s *service) ListenersTo(kind reflect.Type) []any { return s.ofUsersKinds[kind] }

func (s *service) Start() error {
	s.started = true
	return nil
}

func (s *service) Heard(kind interfaces.IncidentKind) bool { return len(s.listeners[kind]) > 0 }

func (s *service) Fire(incident interfaces.Incident) (err error) {
	for _, listener := range s.listeners[incident.Kind] {
		var failed error
		switch incident.Kind {
		case interfaces.BeginEvent, interfaces.EndEvent, interfaces.EventsRetired:
			failed = guard.Call(func() error { return listener(incident) })
		default:
			failed = tellIsolated(listener, incident)
		}
		if failed != nil {
			err = errors.Join(err, failed)
		}
	}
	return err
}

// tellIsolated is for incidents that are rare enough to afford a goroutine.
func tellIsolated(listener func(interfaces.Incident) error, incident interfaces.Incident) error {
	return guard.Isolate(func() error { return listener(incident) })
}
