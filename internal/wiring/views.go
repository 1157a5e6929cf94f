package wiring

// ViewRunner is a scheduler that follows interfaces.Node.Views.
type ViewRunner interface{ RunsViews() }

// ViewStore is an event store whose Slots include numbers for sub-slots.
type ViewStore interface {
	// Subslots is zero in a job without views.
	Subslots() SubslotNumbers
}

// SubslotBlock is how many sub-slots an event is given at a time.
const SubslotBlock = 8

// SubslotNumbers are the last of a store's slot numbers. Each event slot has a block of them to itself, and the
// others are shared.
type SubslotNumbers struct {
	First, Blocks int
	// MaxViews is the most that an event may make in one pass, and EventBlocks the most blocks that it then needs.
	MaxViews, EventBlocks int
}
