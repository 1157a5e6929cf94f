package core

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/guard"
)

// Listen adds a listener to incidents of your own kind T. Call it in Initialize.
func Listen[T any](service interfaces.IIncidentSvc, listener func(T) error) {
	kind := reflect.TypeFor[T]()
	if listener == nil || kind.Kind() == reflect.Interface || kind == reflect.TypeFor[interfaces.Incident]() {
		guard.Fail("Listen needs a function of the very type that is fired, not of %v; for the job's own incidents, call %s.Listen", kind, service.Name())
	}
	keeper, ok := service.(interfaces.IUserIncidentSvc)
	if !ok {
		guard.Fail("%s cannot have listeners to %v, as it is no IUserIncidentSvc", service.Name(), kind)
	}
	keeper.ListenTo(kind, listener)
}

// Fire calls the listeners to T in the order in which they were added, and joins their errors. They run on the
// caller's goroutine, so a listener to an incident that algorithms fire is called for several events at once.
// T may hold the event, for a listener to use until it returns.
func Fire[T any](service interfaces.IIncidentSvc, incident T) (err error) {
	keeper, ok := service.(interfaces.IUserIncidentSvc)
	if !ok {
		return nil // it can have no listeners
	}
	kind := reflect.TypeFor[T]()
	for _, listener := range keeper.ListenersTo(kind) {
		failed := guard.Call(func() error { return listener.(func(T) error)(incident) })
		if failed != nil {
			err = errors.Join(err, fmt.Errorf("a listener to %v: %w", kind, failed))
		}
	}
	return err
}
