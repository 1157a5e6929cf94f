package slot

// Cursor is one goroutine's view of an event; interfaces.Event is this type under another name,
// which is why it exports no field. A nil Cursor stands for code outside any job. Only its own
// goroutine uses a cursor, so it has no lock.
type Cursor struct {
	slot      *Slot
	worker    Worker
	algorithm *string
	node      int32 // one more than the running algorithm's place in the graph; 0 if not known
	rejected  bool
	keyed     bool // random belongs to this execution
	random    *generator
}

// NewCursor returns a cursor for the worker's goroutine.
func NewCursor(w Worker) Cursor { return Cursor{worker: w} }

// Slot is the slot that the cursor points at.
func (c *Cursor) Slot() *Slot { return c.slot }

// Point moves the cursor to a slot.
func (c *Cursor) Point(s *Slot) { c.slot = s }

// Algorithm identifies the running algorithm by the address of its name; nil if none runs.
func (c *Cursor) Algorithm() *string {
	if c == nil {
		return nil
	}
	return c.algorithm
}

// SetNode records the running algorithm's place in the graph, or -1 once it has returned.
func (c *Cursor) SetNode(node int32) { c.node = node + 1 }

// Node is what SetNode recorded, or -1.
func (c *Cursor) Node() int { return int(c.node) - 1 }

// Enter starts an algorithm's execution.
func (c *Cursor) Enter(algorithm *string) { c.algorithm, c.rejected, c.keyed = algorithm, false, false }

// Leave ends it, and reports whether the event passed.
func (c *Cursor) Leave() bool {
	c.algorithm = nil
	return !c.rejected
}

// Rejected reports whether the running algorithm has called Reject.
func (c *Cursor) Rejected() bool { return c.rejected }

// Reject makes the running algorithm's decision false.
func (c *Cursor) Reject() { c.rejected = true }
