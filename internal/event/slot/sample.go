package slot

// Identity is what algorithms may know of a sample; interfaces.Sample is this type under another name.
type Identity struct {
	Name, Process, Variation string
	Simulated                bool
	CrossSection             float64
}

// Sample is one of a job's samples. It does not change once the input is open.
type Sample struct {
	Identity
	// Index is its place among the job's samples.
	Index int
	// Origin is the job's entry that the first entry of the sample's files has, or would have.
	Origin int64
}

// Draw is what its sample says of one event.
type Draw struct {
	// Weight is the generator's, and Counted what the event adds to a sum of weights over the events read.
	Weight, Counted float64
	// Masked means that the event is outside the sample's good luminosity blocks.
	Masked bool
}
