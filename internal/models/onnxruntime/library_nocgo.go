//go:build !cgo

package onnxruntime

const errNoCgo AbsentError = "This athrun was built without cgo; build it where there is a C compiler"

type session struct{}

func newSession([]byte, []string, []string) (*session, error) { return nil, errNoCgo }
func (*session) run([]tensor) ([]tensor, error)               { return nil, errNoCgo }
