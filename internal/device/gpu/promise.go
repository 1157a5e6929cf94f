package gpu

// Promise makes a new event stand for work that is driven from the host and not all enqueued yet.
// The event is reached, with the given error, when keep is called.
func (e *Event) Promise() (keep func(error)) {
	record := e.ask()
	return func(err error) { e.issue(record, err) }
}
