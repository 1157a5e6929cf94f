//go:build !cgo

package program

func (m *machine) compute(s *step) { m.computeInGo(s) }
