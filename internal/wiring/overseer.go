package wiring

// Execution is an algorithm at work on an event.
type Execution struct {
	Algorithm string
	Entry     int64
}

// Overseer is a scheduler that can say what it is doing.
type Overseer interface {
	// Running lists the executions under way, oldest event first. Any goroutine may call it.
	Running() []Execution
}
