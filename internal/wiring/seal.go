package wiring

// Package core may export nothing that leads here, and no other package can call its unexported methods.
// So core's types embed a seal: an empty struct whose one method only this package can call, and whose type
// argument is an unexported type of core that does the calling. Users see neither.

// ComponentOpener reaches into a component.
type ComponentOpener interface{ Base(component any) *Base }

// HandleOpener reaches into a handle or accumulator. Each method returns the zero value for the other kind.
type HandleOpener interface {
	Port(handle any) Port
	Account(handle any) Account
}

// ComponentSeal is embedded in every component.
type ComponentSeal[O ComponentOpener] struct{}

// HandleSeal is embedded in every handle and accumulator. It is a type of its own because a component may embed a handle.
type HandleSeal[O HandleOpener] struct{}

func (ComponentSeal[O]) componentOpener() ComponentOpener { return *new(O) }
func (HandleSeal[O]) handleOpener() HandleOpener          { return *new(O) }

type (
	sealedComponent interface{ componentOpener() ComponentOpener }
	sealedHandle    interface{ handleOpener() HandleOpener }
)

var (
	_ sealedComponent = ComponentSeal[ComponentOpener]{}
	_ sealedHandle    = HandleSeal[HandleOpener]{}
)

// BaseOf returns the framework's part of a core.Component.
func BaseOf(component any) *Base {
	return component.(sealedComponent).componentOpener().Base(component)
}

// PortOf describes the handle that field points to. For anything else it returns the zero Port.
func PortOf(field any) Port {
	if sealed, ok := field.(sealedHandle); ok {
		return sealed.handleOpener().Port(field)
	}
	return Port{}
}

// AccountOf returns what connects the accumulator that field points to. For anything else it returns nil.
func AccountOf(field any) Account {
	if sealed, ok := field.(sealedHandle); ok {
		return sealed.handleOpener().Account(field)
	}
	return nil
}
